#include "run/gate/blur.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

bool might_be_killed(const Result& sample) {
    const auto limit = static_cast<double>(sample.scenario.machine.memory);
    const auto reaches = [&](const Summary& summary, const Summary& errors) {
        return limit > 0 && summary.peak_footprint.value_or(0) + errors.peak_footprint.value_or(0) >= limit;
    };
    if (sample.nodes.empty()) return reaches(sample.summary, sample.errors.summary);
    return std::ranges::any_of(sample.nodes,
                               [&](const NodeResult& node) { return reaches(node.summary, node.errors); });
}

/// Whether the whole might have the first event of which the sample has none.
bool might_happen(std::string_view figure, const Summary& errors) {
    if (figure.ends_with("first_eviction_s")) return errors.evicted_live > 0 || errors.evicted_dead > 0;
    return figure.ends_with("first_refusal_s") && errors.refused_writes > 0;
}

}  // namespace

bool is_blurred(const Condition& condition, const Result& sample) {
    if (sample.one_in == 1 || sample.summary.oom_killed_s) return false;
    const FigureName& figure = condition.figure();
    if (might_be_killed(sample) || sample.unresolved.contains(figure.name())) return true;
    const Figure value = figure.in(sample);
    if (!value) return figure.may_be_never() && might_happen(figure.name(), sample.errors.summary);
    const double error = figure.error_in(sample).value_or(0);
    const double low = std::max(0.0, *value - error);
    const double high = *value + error;
    const bool holds = condition.holds_for(*value);
    return condition.holds_for(low) != holds || condition.holds_for(high) != holds ||
           condition.holds_for(std::clamp(condition.bound(), low, high)) != holds;
}

}  // namespace ttlsim
