#include "report/memory_findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "report/wording.hpp"
#include "run/cluster.hpp"
#include "study/symptom.hpp"

namespace ttlsim {
namespace {

std::string describe_peak(const Result& result) {
    const Summary& summary = result.summary;
    std::string text = fmt::format("Memory peaked at {} used and {} resident", in_bytes(summary.peak_used_memory),
                                   in_bytes(summary.peak_rss));
    if (summary.peak_cow_bytes > 0)
        text += fmt::format(", and a snapshot copied up to {}", in_bytes(summary.peak_cow_bytes));
    if (summary.oom_killed_s) return text + ".";
    if (result.unsettled) return fmt::format("{}, but it has not settled: {}.", text, result.unsettled->cause);
    return fmt::format("{}, so {} needs a limit of {}{}{}.", text, result.nodes.empty() ? "the run" : "a node",
                       in_bytes(neediest_node(result).peak_footprint),
                       summary.forks > 0 ? "" : " if it takes no snapshot",
                       result.may_be_unsettled ? ", or more if memory has yet to settle" : "");
}

std::string describe_stranding(const Summary& summary) {
    if (summary.oom_killed_s || !(summary.stranded_rss > harmless_stranded_bytes(summary))) return "";
    return fmt::format(
        "In the end {} is used, but {} stays resident: the keys that are left pin slabs that are mostly empty.",
        in_bytes(summary.final_used_memory), in_bytes(summary.settled_rss));
}

std::string describe_cutoffs(const Summary& summary) {
    std::vector<std::string> events;
    if (summary.replica_cutoff_s) {
        events.push_back(fmt::format("the replicas at {}, which led to {}", in_seconds(summary.replica_cutoff_s),
                                     counted(summary.full_syncs, "full sync")));
    }
    if (summary.subscriber_cutoff_s) {
        events.push_back(fmt::format("the subscribers at {}, which lost {} each",
                                     in_seconds(summary.subscriber_cutoff_s), counted(summary.lost_events, "event")));
    }
    return events.empty() ? "" : fmt::format("An output limit cut off {}.", in_words(events));
}

}  // namespace

std::string describe_kill(const Result& result) {
    if (!result.summary.oom_killed_s) return "";
    const auto node = std::ranges::find(result.nodes, result.summary.oom_killed_s,
                                        [](const NodeResult& each) { return each.summary.oom_killed_s; });
    const Summary& summary = node == result.nodes.end() ? result.summary : node->summary;
    std::vector<std::string> parts;
    for (const auto& [part, name] : {std::pair{summary.footprint_data, "of data"},
                                     {summary.footprint_copied, "copied by a snapshot"},
                                     {summary.footprint_stranded, "free but resident"},
                                     {summary.footprint_buffers, "of buffers"},
                                     {summary.footprint_overhead, "of overhead"}}) {
        if (part > summary.peak_footprint.value_or(0) / 100)
            parts.push_back(fmt::format("{} {}", in_bytes(part), name));
    }
    return fmt::format("{} was killed at {}, over its limit of {}, with {}.",
                       node == result.nodes.end() ? "The server" : "Node " + node->name,
                       in_seconds(summary.oom_killed_s), as_typed(result.scenario.machine.memory), in_words(parts));
}

std::vector<std::string> memory_findings(const Result& result) {
    const Summary& summary = result.summary;
    if (result.scenario.server.allocator == Allocator::libc)
        return {"With the libc allocator, RSS is not predicted.", describe_cutoffs(summary)};
    if (!summary.peak_rss || !summary.peak_footprint) return {};
    return {describe_peak(result), describe_stranding(summary), describe_cutoffs(summary)};
}

std::string describe_nodes(const Result& result) {
    if (result.nodes.empty()) return "";
    if (const NodeResult* first = first_to_fill(result)) {
        return fmt::format("Of {} nodes, node {} is the first to fill, at {}.", result.nodes.size(), first->name,
                           in_seconds(filled_s(first->summary)));
    }
    const auto [least, most] = std::ranges::minmax_element(
        result.nodes, {}, [](const NodeResult& node) { return node.summary.peak_used_memory; });
    return fmt::format("Of {} nodes, node {} holds most, {}, and node {} least, {}.", result.nodes.size(), most->name,
                       in_bytes(most->summary.peak_used_memory), least->name,
                       in_bytes(least->summary.peak_used_memory));
}

}  // namespace ttlsim
