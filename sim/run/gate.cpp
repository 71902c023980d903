#include "run/gate.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "run/condition.hpp"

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

}  // namespace

std::optional<Duration> next_duration(const Result& result) {
    const std::optional<Unsettled> doubt = unsettled(result);
    if (!doubt || !doubt->deciding || doubt->deciding == result.scenario.duration) return std::nullopt;
    Scenario longer = result.scenario;
    longer.duration = doubt->deciding;
    return estimate_seconds(longer) <= longest_sequel_s ? doubt->deciding : std::nullopt;
}

Sequel run_on(const Result& result, Workers workers) {
    if (workers.progress) workers.progress = [progress = workers.progress](double /*share*/) { progress(1); };
    Sequel sequel;
    for (int count = 0; count < most_sequels; ++count) {
        Scenario scenario = result.scenario;
        scenario.duration = next_duration(sequel.longer ? *sequel.longer : result);
        if (!scenario.duration) break;
        scenario.sample_every.reset();
        sequel.longer = simulate(scenario, workers);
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
    const auto may_yet_fail = [&](const Expectation& expectation) {
        return expectation.met && !is_routine_tally(Condition(expectation.condition, scenario).figure().name());
    };
    if (std::ranges::none_of(result.expectations, may_yet_fail)) return result;

    const Sequel sequel = run_on(result, workers);
    for (Expectation& expectation : result.expectations) {
        if (!may_yet_fail(expectation)) continue;
        if (sequel.longer) {
            expectation = Condition(expectation.condition, scenario).judge(*sequel.longer);
            expectation.run_on_to_s = sequel.longer->summary.duration_s;
        }
        if (expectation.met && sequel.doubt) {
            expectation.met = false;
            expectation.undecided = describe(*sequel.doubt);
        }
    }
    return result;
}

}  // namespace ttlsim
