#pragma once

#include <algorithm>
#include <cstdint>

#include "core/time.hpp"

namespace ttlsim {

/// A long stretch of ticks that changed nothing. More of them would only pass time and sample live keys, so they can be
/// charged at the stretch's mean rather than run.
class IdleStretch {
public:
    /// The server's clock and its time in expiry cycles, or a step in both.
    struct Times {
        Duration elapsed{};
        Duration expiring{};
    };

    void end() { ticks_ = 0; }

    void note_tick(Times times) {
        if (ticks_++ == 0) first_ = times;
        last_ = times;
    }

    [[nodiscard]] bool is_long() const { return ticks_ > 2 * ticks_per_skipped_tick; }

    /// Skips some ticks within `room`. Few at a time, so that a series shows no step whatever its sampling.
    Times skip(Duration room) {
        const Times mean{(last_.elapsed - first_.elapsed) / (ticks_ - 1),
                         (last_.expiring - first_.expiring) / (ticks_ - 1)};
        const std::int64_t ticks =
            std::clamp<std::int64_t>(room / mean.elapsed - 1, 0, ticks_ / ticks_per_skipped_tick);
        ticks_ += ticks;
        last_ = {last_.elapsed + ticks * mean.elapsed, last_.expiring + ticks * mean.expiring};
        return {ticks * mean.elapsed, ticks * mean.expiring};
    }

private:
    /// Twice this is longer than cron takes to check the size of every slot's tables.
    static constexpr std::int64_t ticks_per_skipped_tick = 1024;

    std::int64_t ticks_ = 0;
    Times first_;
    Times last_;
};

}  // namespace ttlsim
