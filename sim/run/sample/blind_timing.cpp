// What the long ticks and the slow commands of a sample hide.

#include <algorithm>
#include <cmath>

#include "run/reading/client_result.hpp"
#include "run/sample/blind_spots.hpp"
#include "server/config/timers.hpp"

namespace ttlsim {

void BlindSpots::in_timing() {
    extremes();
    long_cycles();
    filling();
    removals();
    lumps_of_dead_keys();
    waits_of_dead_keys();
    latencies();
}

/// How long clients may queue while the server evicts all that it holds over its limit, at the start or after a change.
double BlindSpots::eviction_backlog_s() const {
    double limit = HUGE_VAL;
    for (const Settings& settings : settings_) {
        if (settings.maxmemory != 0) limit = std::min(limit, static_cast<double>(settings.maxmemory));
    }
    const double share_over = std::max(0.0, 1 - limit / *summary_.peak_used_memory);
    const double keys = std::min(*summary_.evicted_live, share_over * std::ranges::max(result_.series.dbsize));
    return drain_guess_s(keys, result_.scenario.machine);
}

/// The sample has fewer ticks, commands and seconds, so it seldom meets the very worst of them.
void BlindSpots::extremes() {
    constexpr double share_of_a_pause = 0.15, short_pause_ms = 2, share_of_a_wait = 0.1, share_of_a_surge = 0.25;
    widen(&Summary::longest_pause_ms, share_of_a_pause * *summary_.longest_pause_ms + short_pause_ms);
    widen_by_share(&Summary::notify_delay_max_s, share_of_a_wait);
    // How far the worst of so many seconds is above their mean, by chance.
    const double rarity = std::log(1 + *summary_.duration_s);
    // Reads that have queued are served in a rush.
    const double surge = share_of_a_surge + eviction_backlog_s() + *summary_.longest_pause_ms / 1e3;
    if (summary_.misses > 0)
        widen(&Summary::peak_miss_rate,
              std::sqrt(2 * rarity * *summary_.peak_miss_rate) + rarity + surge * *summary_.peak_miss_rate);
}

/// Where dead keys come near the share that makes the cycle go on, one of the whole server's cycles may meet a streak
/// of them and use up its time, in the same tick as defrag or a fork. A sample's tick has only the mean of many.
void BlindSpots::long_cycles() {
    constexpr double share_of_the_threshold = 0.5, overrun = 1.05;
    const Series& series = result_.series;
    double dead_share = 0;
    for (std::size_t row = 0; row < series.t_s.size(); ++row)
        dead_share = std::max(dead_share, series.dead_keys[row] / std::max(1.0, series.expires[row]));
    // One database or one group may have them all.
    for (std::size_t group = 0; group < result_.scenario.keys.size(); ++group) {
        const GroupDemand& demand = plan_.demand().groups[group];
        if (result_.scenario.keys[group].db != result_.scenario.keys.front().db && demand.keys > 0)
            dead_share = std::max(dead_share, *result_.keys[group].peak_dead_bytes / demand.bytes / demand.keys);
    }
    for (const Settings& settings : settings_) {
        if (100 * dead_share < share_of_the_threshold * settings.tolerated_percent()) continue;
        const Timers timers(settings, settings.hz, 1, 1);
        const Duration defrag = settings.active_defrag ? timers.tick * settings.defrag_cycle_max / 100 : Duration{};
        const double longest_ms =
            overrun * to_milliseconds(timers.slow_cycle + defrag) + summary_.longest_fork_ms.value_or(0);
        errors_.longest_pause_ms = std::max(*errors_.longest_pause_ms, longest_ms - *summary_.longest_pause_ms);
    }
}

/// Where memory creeps up to its limit, a little more or less of it is a long time.
void BlindSpots::filling() {
    constexpr double nearly = 0.99;
    const Series& series = result_.series;
    for (const auto figure : {&Summary::first_eviction_s, &Summary::first_refusal_s}) {
        const double full_s = (summary_.*figure).value_or(0);
        double near_s = full_s;
        for (auto row = static_cast<std::size_t>(std::ranges::lower_bound(series.t_s, full_s) - series.t_s.begin());
             row > 0 && series.maxmemory[row - 1] > 0 &&
             series.used_memory[row - 1] > nearly * series.maxmemory[row - 1];
             --row)
            near_s = series.t_s[row - 1];
        widen(figure, full_s - near_s);
    }
}

/// Stretched ticks change whether a command, the cycle or eviction is the first to meet a dead key, and what that
/// costs.
void BlindSpots::removals() {
    constexpr double share_of_the_removals = 0.02, share_of_defrag = 0.3;
    const double share_of_the_work = is_still_dying_ ? 0.15 : 0.08;
    for (const auto figure : {&Summary::expired_lazy, &Summary::expired_active, &Summary::evicted_dead,
                              &Summary::evicted_live, &Summary::notify_never})
        widen_by_share(figure, share_of_the_removals);
    for (std::size_t group = 0; group < result_.keys.size(); ++group) {
        for (const auto figure : {&GroupResult::expired, &GroupResult::evicted_dead, &GroupResult::evicted_live})
            *(result_.errors.keys[group].*figure) += share_of_the_removals * *(result_.keys[group].*figure);
    }
    for (const auto figure : {&Summary::expiry_cpu_s, &Summary::expiry_cpu_share, &Summary::limited_by_budget_s,
                              &Summary::limited_by_stall_s, &Summary::lost_events})
        widen_by_share(figure, share_of_the_work);
    widen_by_share(&Summary::defrag_cpu_s, share_of_defrag);
}

/// All that dies within a tick waits for its end. Checks hurry where that is much, and so hide it.
void BlindSpots::lumps_of_dead_keys() {
    constexpr double share_in_churn = 0.08, largest_lump = 0.5;
    // Among few dead keys, chance makes higher peaks.
    const double more_at_a_peak = is_still_dying_ ? 0.2 : 0;
    const double in_a_tick = (*summary_.expired_active + *summary_.expired_lazy) * tick_s_ / *summary_.duration_s;
    const double lump = summary_.peak_dead_keys > 0 ? std::min(largest_lump, in_a_tick / *summary_.peak_dead_keys) : 0;
    const bool is_drained = summary_.drain_s && !is_still_dying_;
    const double share = lump + (lump > 0 && !is_drained ? share_in_churn : 0);
    for (const auto figure : {&Summary::peak_dead_bytes, &Summary::peak_dead_keys, &Summary::replica_peak_dead_bytes})
        widen_by_share(figure, share + more_at_a_peak);
    for (const auto figure : {&Summary::mean_dead_bytes, &Summary::mean_dead_share, &Summary::still_dead})
        widen_by_share(figure, share);
    for (std::size_t group = 0; group < result_.keys.size(); ++group) {
        GroupResult& own = result_.errors.keys[group];
        *own.peak_dead_bytes += (share + more_at_a_peak) * *result_.keys[group].peak_dead_bytes;
        *own.still_dead += share * *result_.keys[group].still_dead;
        // Among other keys that die, its last one waits for as long as luck has it.
        if (own.drain_s && !is_drained) *own.drain_s += summary_.notify_delay_max_s.value_or(0);
    }
}

/// A wait is put down to its cause a whole tick at a time.
void BlindSpots::waits_of_dead_keys() {
    constexpr double share_of_a_quantile = 0.03;
    for (const auto figure : {&Summary::reclaim_lag_p99_s, &Summary::notify_delay_p50_s, &Summary::notify_delay_p99_s})
        widen_by_share(figure, share_of_a_quantile);
    double seen_s = 0;
    for (const auto figure :
         {&Summary::limited_by_budget_s, &Summary::limited_by_stall_s, &Summary::limited_by_sample_s}) {
        const double waited_s = *(summary_.*figure);
        if (summary_.last_deadline_s) widen(figure, waited_s > 0 ? std::min(tick_s_, waited_s) : tick_s_);
        seen_s += waited_s;
    }
    if (!is_still_dying_) return;
    // While the sample has no dead key, the whole may have a few, so its drain may not be over. A null figure that
    // keeps its error is one that the whole run may have.
    widen(&Summary::limited_by_sample_s, std::max(0.0, *summary_.duration_s - seen_s));
    widen(&Summary::limited_by_fields_s, *summary_.limited_by_fields_s + (summary_.expired_fields > 0 ? tick_s_ : 0));
    result_.summary.drain_s = result_.summary.replica_drain_s = std::nullopt;
}

/// Requests of several weights do not queue as real ones do, and pauses that the sample has at their real length look
/// short beside its slow commands.
void BlindSpots::latencies() {
    constexpr double share_of_the_median = 0.05, resolution_ms = 0.001, share_of_a_collision = 0.75;
    // What holds clients up for this share of the time may reach their 99th percentile.
    constexpr double telling_share = 0.005;
    const double telling_s = telling_share * *summary_.duration_s;
    const double forking_s = summary_.forks.value_or(0) * summary_.longest_fork_ms.value_or(0) / 1e3;
    const double held_up_ms = (*summary_.limited_by_budget_s + forking_s > telling_s ? *summary_.longest_pause_ms : 0) +
                              (eviction_backlog_s() > telling_s ? 1e3 * eviction_backlog_s() : 0);
    auto errors = result_.errors.clients.begin();
    for (const auto& [spec, figures] : clients_of(result_)) {
        ClientResult& own = *errors++;
        // Where eviction runs out of victims, it is luck who gets in before that.
        if (own.first_accepted_s && (figures.refused == 0 || summary_.evicted_live > 0))
            *own.first_accepted_s +=
                *figures.first_accepted_s - to_seconds(spec.start) + *summary_.longest_pause_ms / 1e3;
        if (!figures.latency_p50_ms) continue;
        const double median_ms = *figures.latency_p50_ms;
        const bool is_light = weight_of(spec) < one_in_ || spec.only_watches();
        *own.latency_p50_ms += share_of_the_median * median_ms + resolution_ms;
        *own.latency_p99_ms +=
            share_of_a_collision * median_ms + (is_light ? *figures.latency_p99_ms - median_ms : 0) + held_up_ms;
    }
}

}  // namespace ttlsim
