#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/time.hpp"
#include "core/units.hpp"

namespace ttlsim {

/// Something that a mechanism has begun, or has yet to do, at an instant of a run.
struct Pending {
    enum class Kind : std::uint8_t {
        deadline,  ///< keys are yet to die together
        drain,     ///< memory is yet to come back
        surge,     ///< a buffer is yet to take memory
        fork,      ///< the first child is yet to come, or to end
    };

    Kind kind;
    std::string words;  ///< that end "The run ended ..."; for a surge, a clause
    double due_s = 0;   ///< of a surge, if its mechanism can tell
};

/// When a count that has come `so_far` by `now` reaches `wanted` at the same pace; 0 if it has no pace yet.
inline double time_to_reach_s(std::int64_t wanted, std::int64_t so_far, Instant now) {
    return so_far == 0 ? 0 : to_seconds(now) * static_cast<double>(wanted) / static_cast<double>(so_far);
}

/// Where a server is heading at an instant of its run.
struct Motion {
    struct Group {
        bool is_rising = false;      ///< by enough to matter to the server
        bool keeps_growing = false;  ///< by however little, and with no sign of slowing
        bool grows_evenly = false;   ///< as it has for most of the run
        bool is_evicted = false;     ///< of late
        double bytes_a_second = 0;   ///< that its live keys have gained in the last half of the run
    };

    std::vector<Group> groups;
    bool refuses_writes = false;  ///< of late
    bool strands_more = false;
    std::vector<Pending> surges;              ///< and the first fork
    std::vector<std::string> clients_behind;  ///< their rate

    [[nodiscard]] bool evicts() const { return std::ranges::any_of(groups, &Group::is_evicted); }
};

/// Whether an amount of memory is still rising. It keeps the range of each stretch of the run, where each stretch is
/// longer than the last by the same factor, so it can tell at any length of run.
class Trend {
public:
    void note(Instant now, Bytes level);

    /// By enough to matter to a server that holds `whole`.
    [[nodiscard]] bool is_rising(Bytes whole) const;

    /// Whether all its late levels are above all its early ones, however small it is beside the server.
    [[nodiscard]] bool has_outgrown_itself() const;

    /// Whether it has left its first half behind, and gained notably more in the second. What levels off gains less.
    [[nodiscard]] bool keeps_growing() const;
    /// Whether each doubling of the run has about doubled its gain.
    [[nodiscard]] bool grows_evenly() const;
    /// Over about the last half of the run.
    [[nodiscard]] double bytes_a_second() const;

private:
    static constexpr std::size_t stretches_a_doubling = 8;

    struct Range {
        Bytes low = 0;
        Bytes high = 0;
        Instant until{};
    };

    /// Of all but so many of the latest stretches.
    [[nodiscard]] Bytes high_before(std::size_t stretches) const;
    [[nodiscard]] Bytes early_high() const { return high_before(3); }
    [[nodiscard]] Bytes late_low() const { return std::min(stretches_[0].low, stretches_[1].low); }
    /// In the doubling of the run that ended so many doublings ago.
    [[nodiscard]] double gain(std::size_t doublings_ago) const;

    std::array<Range, 4 * stretches_a_doubling> stretches_{};  ///< the latest first
    Instant stretch_ends_{};
};

}  // namespace ttlsim
