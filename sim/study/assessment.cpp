#include "study/assessment.hpp"

#include <algorithm>
#include <cmath>

namespace ttlsim {
namespace {

/// Whether the remedy trades the gravest symptom for a new one that is as bad.
bool brings_its_equal(const std::vector<Symptom>& symptoms, const Result& after) {
    return std::ranges::any_of(diagnose(after), [&](const Symptom& other) {
        return other.weight >= symptoms.front().weight && std::ranges::count(symptoms, other.name, &Symptom::name) == 0;
    });
}

Assessment::Verdict verdict_on(const Assessment& assessment, const std::vector<Symptom>& symptoms, const Result& before,
                               const Result& unkilled) {
    const Result& after = assessment.result;
    if (assessment.relief <= -notable_relief) return Assessment::Verdict::harms;
    if (symptoms.front().cured(before, after)) {
        const bool evicts_more =
            after.summary.evicted_live > (1 + notable_relief) * unkilled.summary.evicted_live.value_or(0);
        return evicts_more || brings_its_equal(symptoms, after) ? Assessment::Verdict::helps
                                                                : Assessment::Verdict::fixes;
    }
    if (assessment.relief <= 0 || assessment.gains.empty()) return Assessment::Verdict::no_help;
    return symptoms.front().only_starts_later(before, after) ? Assessment::Verdict::postpones
                                                             : Assessment::Verdict::helps;
}

}  // namespace

Assessment assess(Remedy remedy, const std::vector<Symptom>& symptoms, const Result& before, const Result& unkilled,
                  Result after) {
    Assessment assessment{.remedy = std::move(remedy), .result = std::move(after)};
    const auto note = [](std::vector<std::string>& list, std::string text) {
        if (!text.empty() && std::ranges::count(list, text) == 0) list.push_back(std::move(text));
    };
    note(assessment.costs, assessment.remedy.price);

    double weight = 0;
    for (const Symptom& symptom : symptoms) {
        const double relief = symptom.relief(before, assessment.result);
        assessment.relief += symptom.weight * relief;
        weight += symptom.weight;
        if (std::abs(relief) < notable_relief) continue;
        note(relief > 0 ? assessment.gains : assessment.costs,
             describe_change(symptom.measure, before, assessment.result));
    }
    assessment.relief /= weight;
    assessment.verdict = verdict_on(assessment, symptoms, before, unkilled);
    if (assessment.verdict == Assessment::Verdict::postpones) {
        assessment.later = "by the end of the run, the trouble goes on as fast as without it";
    }

    const Measure& gravest = symptoms.front().measure;
    if (assessment.verdict == Assessment::Verdict::fixes && gravest.figure_of(assessment.result) == 0 &&
        gravest.error_of(assessment.result) > 0) {
        assessment.verdict = Assessment::Verdict::undecided;
        assessment.later = "it comes so near the limit that this sample cannot tell; a smaller --one-in may";
    }

    const bool still_killed = is_killed_at_worst(before) && assessment.result.summary.oom_killed_s;
    assessment.score = assessment.relief - assessment.remedy.burden;
    for (SideEffect& effect : side_effects(still_killed ? before : unkilled, assessment.result)) {
        note(assessment.costs, std::move(effect.text));
        assessment.score -= effect.burden;
        if (effect.harms && !still_killed) assessment.verdict = Assessment::Verdict::harms;
    }
    return assessment;
}

}  // namespace ttlsim
