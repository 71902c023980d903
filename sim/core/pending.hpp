#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/time.hpp"
#include "core/units.hpp"

namespace ttlsim {

/// Something that a mechanism has begun, or has yet to do, at an instant of a run.
struct Pending {
    enum class Kind : std::uint8_t {
        deadline,  ///< keys are yet to die together
        drain,     ///< memory is yet to come back
        surge,     ///< a child or a buffer is yet to take memory
    };

    Kind kind;
    std::string words;  ///< that end "The run ended ..."; for a surge, a clause
    double due_s = 0;   ///< of a surge, if its mechanism can tell
};

/// When a count that has come `so_far` by `now` reaches `wanted` at the same pace; 0 if it has no pace yet.
inline double time_to_reach_s(std::int64_t wanted, std::int64_t so_far, Instant now) {
    return so_far == 0 ? 0 : to_seconds(now) * static_cast<double>(wanted) / static_cast<double>(so_far);
}

/// Whether an amount of memory is still rising. It keeps the range of each stretch of the run, where each stretch is
/// longer than the last by the same factor, so it can tell at any length of run.
class Trend {
public:
    void note(Instant now, Bytes level);

    /// By enough to matter to a server that holds `whole`.
    [[nodiscard]] bool is_rising(Bytes whole) const;

    /// Whether all its late levels are above all its early ones, however small it is beside the server.
    [[nodiscard]] bool has_outgrown_itself() const;

    /// What it has gained over about the last half of the run.
    [[nodiscard]] Bytes late_gain() const { return stretches_[0].high - stretches_[stretches_a_doubling].high; }

private:
    static constexpr std::size_t stretches_a_doubling = 8;

    struct Range {
        Bytes low = 0;
        Bytes high = 0;
    };

    [[nodiscard]] Bytes early_high() const;

    std::array<Range, 4 * stretches_a_doubling> stretches_{};  ///< the latest first
    Instant stretch_ends_{};
};

}  // namespace ttlsim
