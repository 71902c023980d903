#include "run/outlook.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "run/reading/client_result.hpp"
#include "scenario/changes.hpp"
#include "scenario/given_rules.hpp"
#include "scenario/limits.hpp"
#include "scenario/relevance.hpp"

namespace ttlsim {
namespace {

/// A run must outlast an event by this factor to show what follows from it.
constexpr double aftermath = 1.25;
/// Random picks have reached 95% of a group after this many picks a key.
constexpr double picks_to_fill = 3;
/// Less than this, in eight steps that all rise, is the tail of a curve that has levelled off.
constexpr double notable_trend = 1.001;
constexpr double notable_new_high = 1.01;
constexpr int trend_steps = 8;

/// A writer that never stops.
struct Inflow {
    const ClientSpec* client;
    double level_s;  ///< from when its keys die as fast as they come, or are all there; infinite if never
    double period_s;
};

/// Infinite if some keys get no deadline.
double longest_life_s(const TtlRule& rule, const ClientSpec& client) {
    double life_s = rule.empty() ? HUGE_VAL : 0;
    for (const TtlChoice& choice : rule) {
        life_s = std::max(life_s, has_deadline(choice) ? to_seconds(choice.time + choice.jitter.width) : HUGE_VAL);
    }
    return life_s + client.touches * to_seconds(client.touch_every);
}

/// The last of the values that `changes` give, or else `first`.
template <typename Value>
const Value& last_of(const Value& first, const std::vector<From<Value>>& later) {
    return later.empty() ? first : later.back().value;
}

/// When `changes` last touch the client or its group; negative if they never do.
double last_change_s(const ClientSpec& client, const GroupSpec& group) {
    const auto last_s = [](const auto& later) { return later.empty() ? -1 : to_seconds(later.back().at); };
    return std::max(
        {last_s(client.later_ttls), last_s(client.later_rates), last_s(group.later_ttls), last_s(group.later_sizes)});
}

Inflow inflow_of(const Result& result, const ClientSpec& client, const ClientResult& figures) {
    const GroupSpec& group = result.scenario.keys[*client.group];
    // A key lasts until its own deadline, or until that of its last field.
    const std::vector<GivenRule> rules = rules_given_by(client, group);
    const bool has_key_rule = std::ranges::count(rules, false, &GivenRule::is_on_fields) > 0;
    TtlRule rule;
    for (const GivenRule& given : rules) {
        if (given.is_on_fields != has_key_rule) rule.insert(rule.end(), given.rule.begin(), given.rule.end());
    }
    const double start_s = to_seconds(client.start);
    const double changed_s = last_change_s(client, group);

    const bool starts_full = group.count == group.keys_at_start() && changed_s < 0;
    double filling_s = starts_full ? 0 : longest_life_s(rule, client);
    if (const double sent = figures.commands.value_or(0); group.count && sent > 0) {
        const double ran_s = result.summary.duration_s.value_or(0) - start_s;
        filling_s = std::min(filling_s, picks_to_fill * static_cast<double>(*group.count) * ran_s / sent);
    } else if (group.count && std::isinf(filling_s)) {
        filling_s = 0;  // Its pace will show once it has started.
    }
    Inflow inflow{&client, std::max(start_s, changed_s) + filling_s, to_seconds(client.repeat.value_or(Duration{}))};
    const Rate* const rate = client.rate ? &last_of(*client.rate, client.later_rates) : nullptr;
    if (const auto* ramp = std::get_if<RampRate>(rate)) {
        inflow.level_s += ramp->to > ramp->from ? to_seconds(ramp->over) : 0;
    } else if (const auto* curve = std::get_if<DailyRate>(rate)) {
        inflow.period_s = std::max(inflow.period_s, to_seconds(curve->period));
    } else if (const auto* steps = std::get_if<SteppedRate>(rate)) {
        inflow.period_s = std::max(inflow.period_s, to_seconds(steps->every * std::ssize(steps->rates)));
    }
    for (const TtlChoice& choice : rule) {
        if (choice.kind == TtlChoice::Kind::every) inflow.period_s = std::max(inflow.period_s, to_seconds(choice.time));
    }
    return inflow;
}

std::vector<Inflow> inflows_of(const Result& result) {
    std::vector<Inflow> inflows;
    for (const auto& [client, figures] : clients_of(result)) {
        if (creates_keys(client) && !client.ends(result.scenario.keys)) {
            inflows.push_back(inflow_of(result, client, figures));
        }
    }
    return inflows;
}

Series::Column less(Series::Column whole, const Series::Column& part) {
    std::ranges::transform(whole, part, whole.begin(), std::minus{});
    return whole;
}

/// The samples from `from_s` until `to_s`, and at least one.
std::span<const double> during(const Series& series, const Series::Column& column, double from_s, double to_s) {
    const auto at = [&](double time_s) { return std::ranges::lower_bound(series.t_s, time_s) - series.t_s.begin(); };
    const auto first = std::min(at(from_s), std::ssize(column) - 1);
    return {column.begin() + first, column.begin() + std::max(first + 1, at(to_s))};
}

/// Whether `bytes` end on a new high, or climb step after step. A step is a whole period, which evens out its swing.
bool climbs(const Series& series, const Series::Column& bytes, double period_s) {
    const double end_s = series.t_s.back();
    if (bytes.back() > notable_new_high * std::ranges::max(during(series, bytes, 0, 0.9 * end_s))) return true;

    const double step_s =
        period_s > 0 ? period_s * std::ceil(end_s / (2 * trend_steps) / period_s) : end_s / (2 * trend_steps);
    std::vector<double> means;
    for (int step = trend_steps; step > 0 && trend_steps * step_s < end_s; --step) {
        const auto samples = during(series, bytes, end_s - step * step_s, end_s - (step - 1) * step_s);
        means.push_back(std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size()));
    }
    return !means.empty() && std::ranges::adjacent_find(means, std::greater_equal{}) == means.end() &&
           means.back() > notable_trend * means.front();
}

/// Whether `counter` rose in the last fifth of the run.
bool rose_lately(const Series& series, const Series::Column& counter) {
    return counter.back() > during(series, counter, 0.8 * series.t_s.back(), HUGE_VAL).front();
}

/// Whether the limit already does to the writers what it will go on doing.
bool is_held_by_limit(const Result& result, bool gains_lasting_keys, double period_s) {
    if (rose_lately(result.series, result.series.refused_writes)) return true;
    // Keys that a volatile policy may not take crowd out the others, until writes are refused.
    const Series& series = result.series;
    const Series::Column victims_lost =
        less(Series::Column(series.expires.size(), 2 * std::ranges::max(series.dbsize)), series.expires);
    const bool runs_out_of_victims =
        settings_at_end(result.scenario).policy.volatile_only &&
        (gains_lasting_keys || (!victims_lost.empty() && climbs(series, victims_lost, period_s)));
    return rose_lately(result.series, result.series.evicted_live) && !runs_out_of_victims;
}

/// When live keys fill maxmemory at their pace of late; infinite if they do not.
double full_at_s(const Series& series, const Series::Column& live_bytes) {
    const double end_s = series.t_s.back();
    const double growth = (live_bytes.back() - during(series, live_bytes, end_s / 2, end_s).front()) / (end_s / 2);
    const double room = series.maxmemory.back() - live_bytes.back();
    return growth > 0 && series.maxmemory.back() > 0 ? end_s + std::max(0.0, room) / growth : HUGE_VAL;
}

/// Rounded up to whole days, hours, minutes or seconds, of which it has at least three.
Duration round_duration(double seconds) {
    double unit_s = 1;
    for (const double larger_s : {60, 3'600, 86'400}) unit_s = seconds >= 3 * larger_s ? larger_s : unit_s;
    return from_seconds(std::min(std::ceil(seconds / unit_s) * unit_s, to_seconds(limits::run)));
}

}  // namespace

std::optional<Unsettled> unsettled(const Result& result) {
    const Series& series = result.series;
    if (!result.scenario.duration || series.t_s.size() < 2 || series.dead_bytes.empty() || series.table_bytes.empty())
        return std::nullopt;
    const std::vector<Inflow> inflows = inflows_of(result);
    if (inflows.empty() || result.summary.oom_killed_s) return std::nullopt;
    if (const std::vector<SavePoint>& save = result.scenario.server.save; !save.empty() && result.summary.forks == 0) {
        const double due_s = to_seconds(std::ranges::max(save, {}, &SavePoint::after).after);
        if (due_s >= series.t_s.back())
            return Unsettled{"the run ends before the first snapshot", round_duration(aftermath * due_s)};
    }

    const auto known_s = [](const Inflow& inflow) { return inflow.level_s + inflow.period_s; };
    const Inflow& slowest = *std::ranges::max_element(inflows, {}, known_s);
    const bool is_endless = std::isinf(slowest.level_s);
    const double period_s = std::ranges::max(inflows, {}, &Inflow::period_s).period_s;
    if (is_held_by_limit(result, is_endless, period_s)) return std::nullopt;

    // Tables follow the keys in steps of their own. At the limit, live keys can still be gaining on dead ones.
    const Series::Column held_bytes = less(series.used_memory, series.table_bytes);
    const Series::Column live_bytes = less(series.used_memory, series.dead_bytes);
    const double end_s = series.t_s.back();
    const bool is_early = end_s < known_s(slowest);
    const bool is_evicting = rose_lately(series, series.evicted_live);
    if (!is_early && !is_evicting && !climbs(series, held_bytes, period_s) &&
        !climbs(series, less(held_bytes, series.dead_bytes), period_s)) {
        return std::nullopt;
    }

    if (is_evicting)
        return Unsettled{"keys with no TTL are still crowding out those that can be evicted",
                         round_duration(2 * end_s)};
    const std::string& writer = slowest.client->name;
    if (is_endless && settings_at_end(result.scenario).maxmemory == 0 && result.scenario.machine.memory == 0) {
        return Unsettled{fmt::format("memory rises for ever, as {} never stops making keys with no TTL", writer)};
    }
    const double event_s = is_early ? std::min(known_s(slowest), full_at_s(series, live_bytes)) : 0;
    return Unsettled{is_early ? fmt::format("the run ends before the keys of {} have reached their level", writer)
                              : "memory is still rising when the run ends",
                     round_duration(std::max(2 * end_s, std::isinf(event_s) ? 0 : aftermath * event_s))};
}

}  // namespace ttlsim
