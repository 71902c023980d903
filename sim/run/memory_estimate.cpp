#include "run/memory_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "run/result.hpp"
#include "scenario/changes.hpp"
#include "scenario/relevance.hpp"
#include "workload/ttl_drawer.hpp"

namespace ttlsim {
namespace {

constexpr double bytes_per_stored_key = 30;
constexpr double bytes_per_deadline = 80;
constexpr double bytes_per_timed_hash = 400;
/// Even a shard that lists nothing has a header, for some thousands of keys.
constexpr double bytes_per_unlisted_key = 0.05;

/// Over how many milliseconds a preloaded group's deadlines spread.
double deadline_spread_ms(const GroupSpec& group) {
    double spread = 0;
    for (const TtlChoice& choice : group.ttl) {
        const bool steady = choice.kind == TtlChoice::Kind::after && group.age == GroupSpec::Age::steady;
        spread += to_milliseconds(choice.jitter.width + (steady ? choice.time : Millis{}));
    }
    return spread;
}

/// Whether all keys die at one instant and nothing else reads them, so that a sweep lists and frees shard by shard.
bool passes_through(const Scenario& scenario) {
    const auto with_the_first = [&](const GroupSpec& group) {
        return !group.preloaded || (group.ttl.size() == 1 && deadline_spread_ms(group) == 0 &&
                                    group.ttl.front().time == scenario.keys.front().ttl.front().time);
    };
    const auto names_keys = [](const ClientSpec& client) { return client.enabled && !client.only_watches(); };
    const ExpiryOrder expiry_order = scenario.server.version->expiry_order;
    return (expiry_order == ExpiryOrder::scan_order || expiry_order == ExpiryOrder::scan_one_lap) &&
           !scenario.keys.empty() && !scenario.keys.front().ttl.empty() &&
           std::ranges::all_of(scenario.keys, with_the_first) && std::ranges::none_of(scenario.clients, names_keys);
}

/// A lower bound on the commands that a client sends within `span`.
double commands_sent(const Scenario& scenario, const ClientSpec& client, Duration span) {
    constexpr double slowest_command_s = 10e-6;
    const Instant end = std::min(client.stop, run_start + scenario.duration.value_or(open_run_cap));
    const double batch_s = to_seconds(client.think + scenario.machine.round_trip()) +
                           slowest_command_s * scenario.machine.slowdown * (client.pipeline + 1);
    double rate = client.pipeline / batch_s;
    if (client.rate) {
        const double* steady = std::get_if<double>(&*client.rate);
        rate = std::min(rate, steady != nullptr ? *steady : 0);
    }
    const double seconds = std::max(0.0, to_seconds(std::min(span, end - client.start)));
    return std::min(rate * seconds, static_cast<double>(client.limit.value_or(UINT64_MAX)));
}

/// How long a key that gets this rule surely lives.
Duration shortest_life(const TtlRule& rule, Instant written) {
    Duration life = Duration::max();
    for (const TtlChoice& choice : rule) {
        if (!has_deadline(choice)) continue;
        if (choice.kind == TtlChoice::Kind::every) return {};
        const Duration past = choice.kind == TtlChoice::Kind::at ? written - run_start : Duration{};
        life = std::min<Duration>(life, choice.time + earliest_shift(choice.jitter) - past);
    }
    return life;
}

/// How many keys of its group a client surely makes the run hold.
double keys_brought(const Scenario& scenario, const ClientSpec& client) {
    constexpr double keys_a_shard = 2048;
    const GroupSpec& group = scenario.keys[*client.group];
    const auto count = static_cast<double>(group.count.value_or(UINT64_MAX));
    if (client.pick.kind == Pick::Kind::zipf) return 0;
    if (group.preloaded) {
        // A lookup lists a whole shard.
        const Duration life = shortest_life(group.ttl, client.start);
        return std::min(static_cast<double>(group.keys_at_start()),
                        commands_sent(scenario, client, life) * keys_a_shard / 2);
    }
    const bool only_sets =
        client.send.empty() && client.commands.size() == 1 && client.commands.front().verb == Verb::set;
    if (!only_sets || scenario.server.maxmemory != 0 || !change_times(scenario).empty()) return 0;
    const double sets =
        commands_sent(scenario, client, shortest_life(client.ttl.empty() ? group.ttl : client.ttl, client.start));
    return client.pick.kind == Pick::Kind::uniform ? -count * std::expm1(-sets / count) : std::min(count, sets);
}

/// For each group, how many of its keys the run surely comes to hold.
std::vector<double> keys_held(const Scenario& scenario) {
    const Duration length = scenario.duration.value_or(open_run_cap);
    const auto dies = [&](const TtlChoice& choice) {
        return has_deadline(choice) && choice.time + choice.jitter.width <= length;
    };
    const bool streamed = passes_through(scenario);
    std::vector<double> held;
    for (const GroupSpec& group : scenario.keys) {
        const bool swept = group.preloaded && !streamed && std::ranges::any_of(group.ttl, dies);
        held.push_back(swept ? static_cast<double>(group.keys_at_start()) : 0);
    }
    for (const ClientSpec& client : scenario.clients) {
        if (!client.enabled || !client.group || client.only_watches()) continue;
        held[*client.group] = std::max(held[*client.group], keys_brought(scenario, client));
    }
    return held;
}

}  // namespace

Bytes least_memory(const Scenario& scenario) {
    const double length_ms = to_milliseconds(scenario.duration.value_or(open_run_cap));
    double bytes = 0;
    for (const double keys : keys_held(scenario)) bytes += keys * bytes_per_stored_key;
    for (const GroupSpec& group : scenario.keys) {
        if (!group.preloaded) continue;
        const auto count = static_cast<double>(group.keys_at_start());
        bytes += count * (group.field_ttl.empty() ? bytes_per_unlisted_key : bytes_per_timed_hash);
        bytes += std::min({count, deadline_spread_ms(group), length_ms}) * bytes_per_deadline;
    }
    if (scenario.duration && scenario.sample_every) {
        const auto row_bytes = static_cast<double>(series_fields().size() * sizeof(double));
        bytes += static_cast<double>(*scenario.duration / *scenario.sample_every) * row_bytes;
    }
    return static_cast<Bytes>(std::min(bytes, 1e18));
}

}  // namespace ttlsim
