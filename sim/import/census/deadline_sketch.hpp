#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/time.hpp"
#include "core/units.hpp"

namespace ttlsim {

/// Keys whose deadlines lie about evenly from `first` to `last`.
struct DeadlineSpan {
    Deadline first{};
    Deadline last{};
    std::int64_t keys = 0;
    double bytes = 0;

    [[nodiscard]] bool is_shared_deadline() const { return first == last && keys > 1; }
    void absorb(const DeadlineSpan& other);
};

std::int64_t keys_in(std::span<const DeadlineSpan> spans);

/// The distribution of any number of deadlines, in bounded memory. A millisecond that holds about a thousandth of the
/// keys or more is counted on its own. The rest join in spans, which are narrow where keys are dense.
class DeadlineSketch {
public:
    /// Later deadlines count as this one.
    static constexpr Deadline horizon{std::chrono::days{36500}};

    void add(Deadline deadline, Bytes bytes);
    void absorb(DeadlineSketch&& other);

    /// Crowded milliseconds and spans together, in order of their start. A span can enclose such a millisecond.
    [[nodiscard]] std::vector<DeadlineSpan> spans() &&;

private:
    struct Key {
        Deadline deadline;
        Bytes bytes;
    };

    void flush();
    void take(const std::vector<DeadlineSpan>& batch);
    void join_spans();

    std::vector<Key> pending_;
    std::vector<DeadlineSpan> peaks_;  ///< single milliseconds, in order
    std::vector<DeadlineSpan> spans_;  ///< in order, and apart
};

/// Describes a sketch's spans by a few, in order: each cliff as one millisecond, and the other keys as even stretches
/// whose running count stays within a quarter of a percent of all, or within what chance would explain.
std::vector<DeadlineSpan> fit_deadlines(const std::vector<DeadlineSpan>& spans);

}  // namespace ttlsim
