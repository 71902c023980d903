#include "run/sample/size.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "run/sample/demand.hpp"
#include "scenario/changes.hpp"
#include "scenario/limits.hpp"
#include "scenario/relevance.hpp"
#include "scenario/share.hpp"
#include "workload/round.hpp"

namespace ttlsim {
namespace {

constexpr double longest_whole_run_s = 2;
constexpr double wanted_run_s = 0.5;
/// To come under this, N may pass the bounds below by the factor `leeway`. The stated errors grow with it.
constexpr double longest_fine_run_s = 4;
constexpr double leeway = 16;

/// Keys of one size, for a chance error of 0.4% in memory and a few percent in dead keys.
constexpr double fewest_keys = 65'536;
/// In a group of big collections, each of which is a pause, and in batches of a burst.
constexpr double fewest_lumps = 64;
/// Of the sample's longer ticks, in anything whose length matters.
constexpr double fewest_ticks = 64;
/// A part that is less than this of the keys or the commands does not hold N down.
constexpr double notable_share = 0.02;

double most_for_memory(const Demand& demand) {
    constexpr double big_collection = 10'000;
    double most = HUGE_VAL;
    double squares = 0;
    for (const GroupDemand& group : demand.groups) {
        if (group.is_fixture) continue;
        squares += group.keys * group.bytes_squared;
        if (group.elements >= big_collection && group.deaths_a_second + group.cliff_keys > 0) {
            most = std::min(most, group.keys / fewest_lumps);
        }
    }
    const double keys_of_one_size = squares > 0 ? demand.bytes * demand.bytes / squares : demand.keys;
    return demand.keys > 0 ? std::min(most, keys_of_one_size / fewest_keys) : most;
}

double most_for_bursts(const Demand& demand, const Scenario& scenario) {
    double most = HUGE_VAL;
    for (const ClientSpec& client : scenario.clients) {
        const double picks = demand.picks[static_cast<std::size_t>(&client - scenario.clients.data())];
        const double round = std::min(picks, static_cast<double>(client.limit.value_or(UINT64_MAX)));
        if (names_keys(client) && round > notable_share * demand.keys)
            most = std::min(most, round / client.pipeline / fewest_lumps);
    }
    return most;
}

/// Where a group's few keys get much of the traffic and can be missed, each must keep its own rate of reads. That is of
/// no account if it is read many times in a life even so.
double most_for_hot_groups(const Demand& demand, const Scenario& scenario) {
    constexpr double ample_reads = 100;
    double most = HUGE_VAL;
    for (std::size_t index = 0; index < scenario.clients.size(); ++index) {
        const ClientSpec& client = scenario.clients[index];
        if (!names_keys(client) || demand.picks[index] <= notable_share * demand.lookups) continue;
        const GroupDemand& group = demand.groups[*client.group];
        const std::optional<std::uint64_t> count = scenario.keys[*client.group].count;
        if (!count || group.deaths_a_second == 0 || !sends(client, {Verb::get, Verb::getex})) continue;
        const double reads_in_a_life = demand.picks[index] / demand.length_s * group.keys / group.deaths_a_second;
        most = std::min(most, std::max(static_cast<double>(*count) / leeway, reads_in_a_life / ample_reads));
    }
    return most;
}

/// The shortest of the run, the waits of dead keys, the drains and what the process does in the background.
double shortest_span_s(const Demand& demand, const Scenario& scenario) {
    // In steady churn a dead key waits for about this part of its life.
    constexpr double lives_a_lag = 4;
    // A flood of deletes can fill an output buffer in this time.
    constexpr double quick_cutoff_s = 10;
    double span_s = demand.length_s / 4;
    struct Churn {
        double keys = 0, deaths_a_second = 0;
    };
    std::map<DbIndex, Churn> databases;
    for (std::size_t index = 0; index < demand.groups.size(); ++index) {
        const GroupDemand& group = demand.groups[index];
        // Short TTLs among long ones wait for the long sweep, so a database's keys count together.
        Churn& churn = databases[scenario.keys[index].db];
        churn.keys += group.deaths_a_second + group.cliff_keys > 0 ? group.keys : 0;
        churn.deaths_a_second += group.deaths_a_second;
        if (group.cliff_keys > notable_share * demand.keys) {
            // A cycle over fields has no time limit, and can last as long as eight ticks.
            constexpr double fields_a_second = 8 * 500'000;
            const double drain_s =
                std::max(drain_guess_s(group.cliff_keys, scenario.machine), group.dying_fields / fields_a_second);
            span_s = std::min(span_s, std::max(drain_s, group.cliff_window_s / 4));
        }
    }
    for (const auto& [db, churn] : databases) {
        if (churn.deaths_a_second > 0 && churn.keys > notable_share * demand.keys)
            span_s = std::min(span_s, churn.keys / churn.deaths_a_second / lives_a_lag);
    }
    const bool is_asked_to_fork = std::ranges::any_of(scenario.clients, asks_for_forks);
    for (const Settings& settings : settings_in_turn(scenario)) {
        // A child and a filling buffer need fewer ticks than a drain, since they follow the clock.
        const double snapshot_s = demand.bytes / static_cast<double>(scenario.machine.snapshot_rate);
        if (is_asked_to_fork || !settings.save.empty() || settings.appendonly)
            span_s = std::min(span_s, 4 * snapshot_s);
        const bool falls_behind = settings.replica_rate != 0 || settings.replicas_stalled ||
                                  settings.subscriber_rate != 0 || settings.subscribers_stalled;
        if (falls_behind) span_s = std::min(span_s, 4 * quick_cutoff_s);
    }
    return span_s;
}

/// The largest N at which a sample of one server is close to its whole run.
double most_one_in(const Demand& demand, const Scenario& scenario) {
    // Reading a trace is most of its cost, and a sample has to read all of it.
    if (std::ranges::any_of(scenario.clients, [](const ClientSpec& client) { return client.enabled && client.trace; }))
        return 0;
    const int slowest_hz = std::ranges::min(settings_in_turn(scenario), {}, &Settings::hz).hz;
    return std::min({most_for_memory(demand), most_for_bursts(demand, scenario), most_for_hot_groups(demand, scenario),
                     shortest_span_s(demand, scenario) * slowest_hz / fewest_ticks});
}

struct Sizing {
    std::vector<Demand> nodes;
    double most = limits::one_in;

    explicit Sizing(const Scenario& scenario) {
        for (const Scenario& node : nodes_of(scenario)) {
            most = std::min(most, most_one_in(nodes.emplace_back(demand_of(node)), node));
        }
    }

    [[nodiscard]] double run_s(std::uint32_t one_in) const {
        double seconds = 0;
        for (const Demand& node : nodes)
            seconds += node.run_s(one_in) + (one_in == 1 ? 0 : check_runs * node.run_s(coarser * one_in));
        return seconds;
    }

    [[nodiscard]] std::uint32_t best() const {
        if (run_s(1) <= longest_whole_run_s) return 1;
        std::uint32_t one_in = 1;
        while (run_s(one_in) > wanted_run_s && 2 * one_in <= most) one_in *= 2;
        while (run_s(one_in) > longest_fine_run_s && 2 * one_in <= leeway * most && one_in < limits::one_in)
            one_in *= 2;
        // With its checks, one key in two would save next to nothing.
        return one_in == 2 ? 1 : one_in;
    }
};

}  // namespace

std::uint32_t chosen_one_in(const Scenario& scenario) {
    return scenario.one_in ? *scenario.one_in : Sizing(scenario).best();
}

double estimate_seconds(const Scenario& scenario) {
    const Sizing sizing(scenario);
    return sizing.run_s(scenario.one_in.value_or(sizing.best()));
}

}  // namespace ttlsim
