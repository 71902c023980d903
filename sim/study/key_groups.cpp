#include <algorithm>
#include <iterator>

#include "run/reading/client_result.hpp"
#include "scenario/changes.hpp"
#include "study/remedy.hpp"

namespace ttlsim {
namespace {

/// Of the worst group's part.
constexpr double notable_part = 0.1;

double misses_on(const Result& result, std::size_t group) {
    double misses = 0;
    for (const auto& [client, figures] : clients_of(result)) {
        if (client.group == group) misses += figures.misses.value_or(0);
    }
    return misses;
}

}  // namespace

std::string why_not_a_cache(const Scenario& scenario, std::size_t group) {
    bool has_long_ttl = false;
    bool has_short_ttl = false;
    bool has_none = false;
    for (const GivenRule& given : rules_given_to(scenario.keys[group], group, scenario.clients)) {
        // What is fetched again on a miss is a cache, whatever its TTL.
        if (given.writer != nullptr && given.writer->refill) return "";
        for (const TtlChoice& choice : given.last()) {
            has_none |= choice.kind == TtlChoice::Kind::none;
            has_short_ttl |= !given.is_on_fields && is_short(choice);
            has_long_ttl |= !given.is_on_fields && has_deadline(choice) && !is_short(choice);
        }
    }
    const bool takes_any_key = !settings_at_end(scenario).policy.volatile_only;
    if (takes_any_key && (has_none || (!has_long_ttl && !has_short_ttl))) return "no TTL";
    return has_short_ttl ? "a TTL of under a minute, as locks have" : "";
}

bool is_culprit(const Patient& patient, std::size_t group) {
    const Result& result = patient.result;
    const GroupResult& own = result.keys[group];
    if (!(own.peak_dead_bytes > 0 || own.expired > 0 || own.expired_fields > 0)) return false;
    const double most_dead =
        std::ranges::max(result.keys, {}, &GroupResult::peak_dead_bytes).peak_dead_bytes.value_or(0);
    return std::ranges::any_of(patient.symptoms, [&](const Symptom& symptom) {
        if (symptom.measure.name.starts_with("keys.")) return symptom.goal->measure().owner == own.name;
        if (symptom.measure.name == "peak_miss_rate" && group < result.scenario.keys.size()) {
            return misses_on(result, group) >= notable_part * result.summary.misses.value_or(0);
        }
        return own.peak_dead_bytes >= notable_part * most_dead;
    });
}

double drain_of(const Result& result) {
    const Summary& summary = result.summary;
    return (summary.expired_fields > 0 ? std::max(summary.reclaim_lag_p99_s, summary.drain_s)
                                       : summary.reclaim_lag_p99_s)
        .value_or(summary.drain_s.value_or(0));
}

}  // namespace ttlsim
