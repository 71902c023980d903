#include "study/parallel.hpp"

#include "run/gate/gate.hpp"

namespace ttlsim {

void simulate_each(std::size_t count, const std::function<Scenario(std::size_t)>& scenario_at,
                   const std::function<void(std::size_t, Result)>& deliver, const Workers& workers) {
    // A lone run can use the threads for its nodes and its checks.
    const unsigned own_jobs = count == 1 ? workers.jobs : 1;
    const auto job_at = [&](std::size_t index) {
        const Scenario scenario = scenario_at(index);
        return Job{estimate_memory(scenario), [&, index, scenario](const Progress& progress) {
                       deliver(index, simulate_and_decide(scenario, {own_jobs, workers.memory, progress}));
                   }};
    };
    side_by_side(count, job_at, workers);
}

std::vector<Result> simulate_all(std::span<const Scenario> scenarios, const Workers& workers) {
    std::vector<Result> results(scenarios.size());
    simulate_each(
        scenarios.size(), [&](std::size_t index) { return scenarios[index]; },
        [&](std::size_t index, Result result) { results[index] = std::move(result); }, workers);
    return results;
}

std::vector<Scenario> with_seeds(const Scenario& scenario, std::size_t count) {
    std::vector<Scenario> scenarios(count, scenario);
    for (std::size_t index = 0; index < count; ++index) scenarios[index].seed += index;
    return scenarios;
}

}  // namespace ttlsim
