#pragma once

#include <cstdint>
#include <vector>

#include "server/expiry/sweep_forecast.hpp"

namespace ttlsim {

/// A long stretch without a command, in which most ticks are quiet: they pass time and examine live keys. Such ticks
/// can be charged at the stretch's mean rather than run, up to the one that will find a dead key.
class IdleStretch {
public:
    IdleStretch(ServerState& state, ExpiryRounds& rounds) : state_(state), rounds_(rounds) {}

    void end() { ticks_ = 0; }

    /// A tick has just run. If it `rehashed`, the tables that the stretch knows have changed. If the process is
    /// `busy`, as with a child, the tick was not quiet.
    void note_tick(bool rehashed, bool busy);

    [[nodiscard]] bool is_long() const {
        return ticks_ > 2 * ticks_per_skipped_tick && quiet_ticks_ >= ticks_for_a_mean;
    }

    struct Skipped {
        std::int64_t ticks = 0;
        Duration elapsed{};
    };

    /// Skips some of the ticks from `next_tick` to `until`. Few at a time, so that a series shows no step whatever its
    /// interval.
    Skipped skip(Instant next_tick, Instant until);

private:
    /// Twice this is longer than cron takes to check the size of every slot's tables.
    static constexpr std::int64_t ticks_per_skipped_tick = 1024;
    static constexpr std::int64_t ticks_for_a_mean = 128;

    /// The server's clock and counters, or a sum of steps in them.
    struct Tally {
        Duration elapsed{};
        Duration expiring{};
        std::int64_t expired = 0;
    };

    void measure_afresh();

    ServerState& state_;
    ExpiryRounds& rounds_;
    std::int64_t disturbances_ = 0;      ///< up to the last tick
    std::int64_t ticks_ = 0;             ///< skipped ones included
    std::int64_t quiet_ticks_ = 0;       ///< that were run, and are summed in quiet_
    std::int64_t mean_lasts_until_ = 0;  ///< this many keys have expired
    Tally last_;
    Tally quiet_;
    std::vector<SweepForecast> sweeps_;  ///< for each database
};

}  // namespace ttlsim
