#pragma once

#include "server/config/settings.hpp"

namespace ttlsim {

/// Every period and budget of the server's thread. A server that holds one key in N has them N times as long, as it
/// has its costs, so that it gets through its keys in the time that the whole server would.
struct Timers {
    /// `ticks_a_second` is hz, with dynamic-hz applied.
    Timers(const Settings& settings, int ticks_a_second, std::int64_t one_in);

    int hz;
    Duration tick;        ///< from the end of one to the next
    Duration sleep_step;  ///< a sleep is rounded up to this, in the versions that do
    Duration slow_cycle, fast_cycle, eviction, defrag_slice;
    Work rehash;         ///< in one tick
    Millis miss_window;  ///< over which the peak rate of misses is counted
};

}  // namespace ttlsim
