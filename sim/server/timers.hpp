#pragma once

#include "server/settings.hpp"

namespace ttlsim {

/// Every period and budget of the server's thread.
struct Timers {
    /// `ticks_a_second` is hz, with dynamic-hz applied.
    Timers(const Settings& settings, int ticks_a_second);

    int hz;
    Duration tick;        ///< from the end of one to the next
    Duration sleep_step;  ///< a sleep is rounded up to this, in the versions that do
    Duration slow_cycle, fast_cycle, eviction;
    Work rehash;  ///< in one tick
};

}  // namespace ttlsim
