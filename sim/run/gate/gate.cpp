#include "run/gate/gate.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "run/gate/blur.hpp"

namespace ttlsim {
namespace {

constexpr double longest_sequel_s = 10;

/// A tally of routine work grows with any run, so a condition on one speaks of the run's own length.
bool is_routine_tally(std::string_view figure) {
    constexpr auto tallies = std::to_array<std::string_view>(
        {"duration_s", "last_deadline_s", "commands", "hits", "misses", "expired", "expired_lazy", "expired_active",
         "expiry_cpu_s", "limited_by_budget_s", "limited_by_sample_s", "limited_by_stall_s", "replication_bytes",
         "aof_bytes"});
    return std::ranges::count(tallies, figure.substr(figure.rfind('.') + 1)) > 0;
}

Workers aside(Workers workers) {
    if (workers.progress) workers.progress = [progress = workers.progress](double /*share*/) { progress(1); };
    return workers;
}

Expectation ruling_on(const std::string& text, const Result& run) {
    const Condition condition(text);
    Expectation expectation = condition.judge(run);
    if (!is_blurred(condition, run)) return expectation;
    expectation.met = false;
    expectation.is_blurred = true;
    const auto reason = run.unresolved.find(condition.figure().name());
    const Figure error = condition.figure().error_in(run);
    std::string cause = "it comes too near its limit";
    if (reason != run.unresolved.end()) cause = reason->second;
    if (expectation.value && error > 0)
        cause = fmt::format("it gives {} ± {}", condition.spell(expectation.value),
                            humanize(*error, condition.figure().unit()));
    expectation.undecided =
        fmt::format("a sample of one key in {} cannot tell ({}); a smaller --one-in may", run.one_in, cause);
    return expectation;
}

}  // namespace

Scenario lengthened(Scenario scenario, Duration duration) {
    scenario.duration = duration;
    scenario.sample_every.reset();
    if (scenario.one_in > 1U) {
        const std::uint32_t shorter = *std::exchange(scenario.one_in, std::nullopt);
        scenario.one_in = std::max(shorter, chosen_one_in(scenario));
    }
    return scenario;
}

std::optional<Duration> next_duration(const Result& result) {
    const std::optional<Unsettled> doubt = unsettled(result);
    if (!doubt || !doubt->deciding || doubt->deciding == result.scenario.duration) return std::nullopt;
    return estimate_seconds(lengthened(result.scenario, *doubt->deciding)) <= longest_sequel_s ? doubt->deciding
                                                                                               : std::nullopt;
}

Sequel run_on(const Result& result, const Workers& workers) {
    Sequel sequel;
    for (int count = 0; count < most_sequels; ++count) {
        const std::optional<Duration> duration = next_duration(sequel.longer ? *sequel.longer : result);
        if (!duration) break;
        sequel.longer = simulate(lengthened(result.scenario, *duration), aside(workers));
    }
    sequel.doubt = unsettled(sequel.longer ? *sequel.longer : result);
    return sequel;
}

std::string describe(const Unsettled& doubt) {
    if (!doubt.deciding) return doubt.cause + "; give it a stop, or the server a maxmemory";
    return fmt::format("{}; a duration of {} would decide it", doubt.cause, spell_duration(*doubt.deciding));
}

Result simulate_and_decide(const Scenario& scenario, const Workers& workers) {
    Result result = simulate(scenario, workers);
    for (Expectation& expectation : result.expectations) expectation = ruling_on(expectation.condition, result);
    const auto may_yet_fail = [](const Expectation& expectation) {
        return (expectation.met || expectation.is_blurred) &&
               !is_routine_tally(Condition(expectation.condition).figure().name());
    };
    const Sequel sequel = std::ranges::any_of(result.expectations, may_yet_fail) ? run_on(result, workers) : Sequel{};
    for (Expectation& expectation : result.expectations) {
        if (!may_yet_fail(expectation)) continue;
        if (sequel.longer) {
            expectation = ruling_on(expectation.condition, *sequel.longer);
            expectation.run_on_to_s = to_seconds(*sequel.longer->scenario.duration);
        }
        if (sequel.doubt && may_yet_fail(expectation)) {
            expectation.met = expectation.is_blurred = false;
            expectation.undecided = describe(*sequel.doubt);
        }
    }
    if (!scenario.one_in) sharpen(result, workers);
    return result;
}

void sharpen(Result& result, const Workers& workers) {
    constexpr std::uint32_t finer = 4;
    // Conditions were judged on the run itself or on its longest sequel, and each of the two is sharpened once.
    const Figure longer_s = result.expectations.empty()
                                ? Figure{}
                                : std::ranges::max(result.expectations, {}, &Expectation::run_on_to_s).run_on_to_s;
    for (const Figure& run_on_to_s : std::set{Figure{}, longer_s}) {
        const auto is_open = [&](const Expectation& each) {
            return each.is_blurred && each.run_on_to_s == run_on_to_s;
        };
        Scenario scenario = run_on_to_s ? lengthened(result.scenario, from_seconds(*run_on_to_s)) : result.scenario;
        while (std::ranges::any_of(result.expectations, is_open)) {
            scenario.one_in = std::max(1U, chosen_one_in(scenario) / finer);
            if (estimate_seconds(scenario) > longest_sequel_s) break;
            const Result run = simulate(scenario, aside(workers));
            for (Expectation& expectation : result.expectations) {
                if (!is_open(expectation)) continue;
                expectation = ruling_on(expectation.condition, run);
                expectation.run_on_to_s = run_on_to_s;
                expectation.one_in = run.one_in;
            }
        }
    }
}

}  // namespace ttlsim
