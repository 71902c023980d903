#include "report/findings.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "report/headlines.hpp"
#include "report/memory_findings.hpp"
#include "report/wording.hpp"
#include "scenario/changes.hpp"

namespace ttlsim {
namespace {

std::string reclaim(const Summary& summary) {
    const std::string_view fields = summary.peak_dead_keys > 0 ? "Dead keys and hash fields" : "Dead hash fields";
    const std::string held = fmt::format("{} held {} at the peak", summary.peak_dead_fields > 0 ? fields : "Dead keys",
                                         in_bytes(summary.peak_dead_bytes));
    std::vector<std::string> left;
    if (summary.still_dead > 0) left.push_back(counted(summary.still_dead, "dead key"));
    if (summary.still_dead_fields > 0) left.push_back(counted(summary.still_dead_fields, "dead field"));
    if (!left.empty()) return fmt::format("{}, and the run ended with {} in memory.", held, in_words(left));
    if (summary.drain_s && summary.peak_dead_bytes) {
        return fmt::format("{}, and were gone {} after the last deadline.", held, in_seconds(summary.drain_s));
    }
    if (summary.peak_dead_bytes > 0) return held + ".";
    if (summary.drain_s)
        return fmt::format("The last dead key was gone {} after the last deadline.", in_seconds(summary.drain_s));
    return summary.peak_dead_keys == 0 ? "No key reached its deadline." : "";
}

std::string refusals(const Summary& summary) {
    if (summary.refusing_s > 0 && summary.refused_writes > 0) {
        return fmt::format("The server was over maxmemory for {} and refused {}.", in_seconds(summary.refusing_s),
                           counted(summary.refused_writes, "write"));
    }
    if (summary.refused_writes > 0)
        return fmt::format("The server refused {}.", counted(summary.refused_writes, "write"));
    if (summary.refusing_s > 0) {
        return fmt::format("The server was over maxmemory for {}, and would have refused any write.",
                           in_seconds(summary.refusing_s));
    }
    return "";
}

std::string evictions(const Summary& summary) {
    if (summary.evicted_live > 0) {
        return fmt::format(
            "Eviction {}took {} and {}.",
            summary.first_eviction_s ? "began at " + in_seconds(summary.first_eviction_s) + ", and " : "",
            counted(summary.evicted_live, "live key"), counted(summary.evicted_dead, "dead one"));
    }
    return summary.evicted_dead > 0
               ? fmt::format("Eviction took {} and no live one.", counted(summary.evicted_dead, "dead key"))
               : "";
}

struct Limit {
    Figure Summary::*waited;
    std::string_view cause;
};

constexpr auto reclaim_limits = std::to_array<Limit>({
    {&Summary::limited_by_budget_s, "the expiry cycle used up its time budget and had to stop"},
    {&Summary::limited_by_sample_s, "the cycle's sample held too few dead keys for it to go on"},
    {&Summary::limited_by_stall_s, "the cycle skipped a sparse table until it had shrunk"},
    {&Summary::limited_by_fields_s, "only hash fields were dead, which the server reclaims at a pace of their own"},
});

/// The main cause, and a second if it matters.
std::string limits_on_reclaim(const Summary& summary) {
    const auto waited = [&](const Limit& limit) { return (summary.*limit.waited).value_or(0); };
    auto limits = reclaim_limits;
    std::ranges::stable_sort(limits, std::greater{}, waited);
    double total = 0;
    for (const Limit& limit : limits) total += waited(limit);
    if (total <= 0 || !(summary.peak_dead_keys > 0 || summary.peak_dead_fields > 0)) return "";

    std::string text =
        fmt::format("For {} of the wait, {}", humanize(waited(limits[0]) / total, Unit::share), limits[0].cause);
    if (const double share = waited(limits[1]) / total; share >= 0.1) {
        text += fmt::format("; for {}, {}", humanize(share, Unit::share), limits[1].cause);
    }
    return text + ".";
}

std::string lazy_expiry(const Summary& summary) {
    const double lazy = summary.expired_lazy.value_or(0);
    const double share = lazy / std::max(lazy + summary.expired_active.value_or(0), 1.0);
    if (share < 0.1 || !summary.expired_active) return "";
    return fmt::format("Commands that ran into dead keys did {} of the expiring.", humanize(share, Unit::share));
}

std::string memory_limit(const Settings& server) {
    return "maxmemory " + as_typed(server.maxmemory);
}

std::string later_changes(const Scenario& scenario) {
    const std::vector<Instant> times = change_times(scenario);
    const std::size_t count = std::max(times.size(), scenario.changes.size());
    if (count > 1) return fmt::format("{} later changes", count);
    if (scenario.changes.empty()) return "a change of workload at " + in_seconds(to_seconds(times.front()));
    const Settings settings = settings_in_turn(scenario).back();
    std::string text;
    for (const auto& [setting, value] : scenario.changes.front().server) {
        text += text.empty() ? "" : " and ";
        text += setting->name == "maxmemory" ? memory_limit(settings) : fmt::format("{} {}", setting->name, value);
    }
    return fmt::format("{} from {}", text, in_seconds(to_seconds(scenario.changes.front().at)));
}

}  // namespace

std::vector<std::string> findings(const Result& result) {
    std::vector<std::string> sentences{describe_kill(result)};
    for (const auto finding : {reclaim, refusals, evictions, limits_on_reclaim, lazy_expiry})
        sentences.push_back(finding(result.summary));
    for (std::string& sentence : memory_findings(result)) sentences.push_back(std::move(sentence));
    sentences.push_back(describe_nodes(result));
    std::erase(sentences, "");
    return sentences;
}

std::string describe_sampling(const Result& result) {
    if (result.one_in == 1) return "";
    std::string text = fmt::format(
        "This is a sample of one key in {}. A figure's ± covers the whole run's about 95 times in 100; "
        "--one-in 1 runs whole.",
        result.one_in);
    std::map<std::string, std::vector<std::string>> names_by_reason;
    for (const Headline& headline : headlines_of({&result, 1})) {
        const auto reason = result.unresolved.find(std::string(field_of(headline.figure).name));
        if (reason != result.unresolved.end())
            names_by_reason[reason->second].push_back("the " +
                                                      std::string(headline.label.substr(0, headline.label.find(','))));
    }
    for (const auto& [reason, names] : names_by_reason)
        text += fmt::format(" It cannot give {}: {}.", in_words(names), reason);
    return text;
}

std::string describe_setup(const Scenario& scenario) {
    const Settings& server = scenario.server;
    std::string text = fmt::format("{}, hz {}, ", server.version->name, server.hz);
    if (!scenario.shards.empty()) text += fmt::format("{} shards, ", scenario.shards.size());
    if (scenario.service) text += scenario.service->name() + ", ";
    if (server.maxmemory > 0) text += fmt::format("{}, {}, ", memory_limit(server), server.policy.name);
    if (server.maxmemory == 0 && scenario.changes.empty()) text += "no maxmemory, ";
    if (!change_times(scenario).empty()) text += later_changes(scenario) + ", ";
    if (scenario.machine.memory > 0) text += "limit " + as_typed(scenario.machine.memory) + ", ";
    text += fmt::format("machine {}", scenario.machine.profile);
    if (scenario.machine.slowdown != 1) text += fmt::format(" at slowdown {:.3g}", scenario.machine.slowdown);
    return text;
}

}  // namespace ttlsim
