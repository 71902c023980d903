#include "server/config/timers.hpp"

namespace ttlsim {
namespace {

using std::chrono::microseconds;

Duration eviction_budget(const Settings& settings, std::int64_t one_in) {
    const int tenacity = settings.eviction_tenacity;
    if (!settings.version->limits_eviction_time || tenacity == 100) return Duration::max();
    return one_in * microseconds{tenacity <= 10 ? 50 * tenacity : std::llround(500 * std::pow(1.15, tenacity - 10))};
}

}  // namespace

Timers::Timers(const Settings& settings, int ticks_a_second, std::int64_t one_in, std::int64_t ticks_in_one)
    : hz(ticks_a_second),
      stretch(ticks_in_one),
      tick(stretch * Millis{1000 / hz}),
      sleep_step(stretch * Millis{1}),
      slow_cycle(microseconds{(23 + 2 * settings.active_expire_effort) * 10'000 / hz}),
      fast_cycle(microseconds{750 + 250 * settings.active_expire_effort}),
      eviction(eviction_budget(settings, one_in)),
      defrag_slice(one_in * microseconds{500}),
      rehash(stretch * Work{Millis{10}} / (settings.version->rehash_budget_follows_hz ? hz : 10)) {}

}  // namespace ttlsim
