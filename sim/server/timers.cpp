#include "server/timers.hpp"

namespace ttlsim {

using std::chrono::microseconds;

Timers::Timers(const Settings& settings, int ticks_a_second)
    : hz(ticks_a_second),
      tick(Millis{1000 / hz}),
      sleep_step(Millis{1}),
      slow_cycle(microseconds{(23 + 2 * settings.active_expire_effort) * 10'000 / hz}),
      fast_cycle(microseconds{750 + 250 * settings.active_expire_effort}),
      rehash(Work{Millis{10}} / (settings.version->rehash_budget_follows_hz ? hz : 10)) {
    const int tenacity = settings.eviction_tenacity;
    eviction = microseconds{tenacity <= 10 ? 50 * tenacity : std::llround(500 * std::pow(1.15, tenacity - 10))};
    if (!settings.version->limits_eviction_time || tenacity == 100) eviction = Duration::max();
}

}  // namespace ttlsim
