#include "run/reading/summary.hpp"

#include "run/figures.hpp"
#include "run/loose_ends.hpp"
#include "run/reading/client_result.hpp"
#include "run/reading/footprint.hpp"
#include "run/reading/reclaim_lag.hpp"
#include "scenario/warnings.hpp"

namespace ttlsim {
namespace {

template <typename Time>
Figure seconds(std::optional<Time> time) {
    return time ? Figure(to_seconds(*time)) : Figure();
}

Figure lag_seconds(const Histogram& lags_ms, double quantile) {
    const std::optional<std::int64_t> lag = lags_ms.quantile(quantile);
    return lag ? Figure(to_seconds(Millis{*lag})) : Figure();
}

/// None until the memory is back.
Figure drain_s(const DeadAccount& account, const Server& server) {
    return account.last_removal <= server.now() ? seconds(account.drain()) : Figure();
}

void add_dead_keys(Summary& summary, const Server& server, Instant end, Duration averaged) {
    const ServerState& state = server.state();
    const DeadLedger& ledger = state.keyspace.ledger;
    const DeadAccount& total = ledger.total();
    summary.drain_s = drain_s(total, server);
    summary.last_deadline_s = seconds(total.last_death);
    summary.peak_dead_bytes = total.peak.bytes;
    summary.peak_dead_keys = total.peak.keys;
    summary.still_dead = total.dead.keys;
    summary.peak_dead_fields = total.peak_fields;
    summary.still_dead_fields = total.dead_fields;
    if (averaged >= Millis{1}) {
        summary.mean_dead_bytes = std::round(ledger.byte_integral() / to_milliseconds(averaged));
        summary.mean_dead_share = ledger.share_integral() / to_milliseconds(averaged);
    }

    const Counters& counters = state.counters;
    summary.reclaim_lag_p99_s = reclaim_lag_s(state, millisecond_of(end), 0.99);
    summary.limited_by_budget_s = to_seconds(counters.waited_for_budget);
    summary.limited_by_sample_s = to_seconds(counters.waited_for_dead_share);
    summary.limited_by_stall_s = to_seconds(counters.waited_for_table);
    summary.limited_by_fields_s = to_seconds(counters.waited_for_fields);
    summary.expired_fields = counters.expired_fields;
}

void add_side_effects(Summary& summary, const ServerState& state) {
    const Counters& counters = state.counters;
    const DeadLedger& ledger = state.keyspace.ledger;
    summary.notify_delay_p50_s = lag_seconds(counters.expiry_lag_ms, 0.5);
    summary.notify_delay_p99_s = lag_seconds(counters.expiry_lag_ms, 0.99);
    summary.notify_delay_max_s = lag_seconds(counters.expiry_lag_ms, 1);
    summary.notify_never = counters.evicted_dead + ledger.total().dead.keys;
    summary.replication_bytes = counters.propagated_bytes * state.settings.replicas;
    summary.aof_bytes = state.settings.appendonly ? counters.propagated_bytes : 0;
    if (state.settings.replicas > 0) {
        summary.replica_drain_s = seconds(ledger.replica().drain());
        summary.replica_peak_dead_bytes = ledger.replica().peak.bytes;
    }
}

Summary summary_of(const Scenario& scenario, const Server& server, Instant end) {
    const ServerState& state = server.state();
    const Counters& counters = state.counters;
    Summary summary;
    summary.duration_s = to_seconds(end);
    summary.peak_used_memory = counters.peak_used_memory;
    summary.final_used_memory = state.keyspace.memory.used();
    summary.commands = counters.commands;
    summary.refused_writes = counters.refused_writes;
    summary.refusing_s = to_seconds(server.refusing_time());
    summary.hits = counters.hits;
    summary.misses = counters.misses;
    summary.peak_miss_rate = counters.peak_misses_in_a_second;
    summary.expired_lazy = counters.expired_lazy;
    summary.expired_active = counters.expired_active;
    summary.evicted_dead = counters.evicted_dead;
    summary.evicted_live = counters.evicted_live;
    summary.first_eviction_s = seconds(counters.first_eviction);
    summary.longest_pause_ms = to_milliseconds(counters.longest_pause);
    summary.expiry_cpu_s = to_seconds(counters.expiry_time);
    if (end > run_start) summary.expiry_cpu_share = to_seconds(counters.expiry_time) / to_seconds(end);
    add_dead_keys(summary, server, end, end - run_start - scenario.warmup);
    add_side_effects(summary, state);
    add_footprint(summary, server);
    return summary;
}

GroupResult group_result(const std::string& name, GroupId group, const Server& server) {
    const DeadAccount& account = server.state().keyspace.ledger.group(group);
    const GroupCounters& counters = server.state().counters.groups[group];
    return {.name = name,
            .drain_s = drain_s(account, server),
            .peak_dead_bytes = account.peak.bytes,
            .still_dead = account.dead.keys,
            .expired = counters.expired,
            .evicted_dead = counters.evicted_dead,
            .evicted_live = counters.evicted_live,
            .expired_fields = counters.expired_fields,
            .still_dead_fields = account.dead_fields};
}

}  // namespace

Result summarize(const Scenario& scenario, const Workload& workload, const Server& server, Instant end) {
    const ServerState& state = server.state();
    Result result{.scenario = scenario, .summary = summary_of(scenario, server, end)};
    for (const std::string& name : workload.group_names()) {
        const auto group = static_cast<GroupId>(result.keys.size());
        result.keys.push_back(group_result(name, group, server));
    }
    result.summary.first_refusal_s = first_refusal_s(workload.clients());
    result.deadline_windows = windows_of(state.keyspace.ledger.deaths());
    result.refusal_windows = windows_of(server.refusals());
    result.warnings = scenario_warnings(scenario);
    for (std::string& warning : loose_ends(scenario, server, end)) {
        result.warnings.push_back(std::move(warning));
        result.cut_short = true;
    }
    const bool evicts = state.settings.policy.ranking != Ranking::none;
    if (evicts && state.keyspace.memory.over_limit() && state.counters.evicted() == 0 &&
        server.refusals().all().empty()) {
        result.warnings.emplace_back(
            "The run ended over maxmemory with nothing evicted: eviction waits for a command.");
    }
    for (const Client& client : workload.clients()) {
        result.clients.push_back(client_result(client));
        if (client.is_retrying()) {
            result.warnings.push_back("The run ended with " + client.spec().name + " still retrying a refused write.");
        }
        for (std::string& warning : client.warnings()) result.warnings.push_back(std::move(warning));
    }
    return result;
}

}  // namespace ttlsim
