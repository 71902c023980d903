#pragma once

#include <algorithm>

#include "server/config/settings.hpp"

namespace ttlsim {

/// Every period and budget of the server's thread. A key of a sample costs N times as much, so one of its ticks usually
/// stands for N, with as long a period and as large a budget.
struct Timers {
    /// `ticks_a_second` is hz, with dynamic-hz applied.
    Timers(const Settings& settings, int ticks_a_second, std::int64_t one_in, std::int64_t ticks_in_one);

    [[nodiscard]] Duration real_tick() const { return tick / stretch; }

    /// How often a sample looks for what cannot wait for its next tick.
    [[nodiscard]] Duration between_looks() const { return real_tick() * std::max<std::int64_t>(1, stretch / 64); }

    int hz;
    std::int64_t stretch;             ///< how many ticks one stands for
    Duration tick;                    ///< from the end of one to the next
    Duration sleep_step;              ///< a sleep is rounded up to this, in the versions that do
    Duration slow_cycle, fast_cycle;  ///< of the whole server, since a cycle has a weight of its own
    Duration eviction, defrag_slice;
    Work rehash;  ///< in one tick
};

}  // namespace ttlsim
