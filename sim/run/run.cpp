#include "run/run.hpp"

#include <fmt/format.h>

#include "run/cluster.hpp"
#include "run/gate/condition.hpp"
#include "run/memory_estimate.hpp"
#include "run/sample/errors.hpp"
#include "run/sample/scaling.hpp"
#include "run/simulation.hpp"
#include "scenario/share.hpp"

namespace ttlsim {
namespace {

Result run_server(const Scenario& server, std::uint32_t one_in, const Progress& progress) {
    const Scenario sample = sample_of(server, one_in);
    Result result = Simulation(sample, one_in).run(progress);
    scale_up(result, one_in);
    const std::optional<Duration> interval = result.scenario.sample_every;
    result.scenario = server;
    result.scenario.sample_every = interval;
    return result;
}

std::vector<Result> run_checks(Scenario server, std::uint32_t one_in, const Progress& progress) {
    const std::uint64_t seed = server.seed;
    std::vector<Result> checks;
    for (int check = 0; check < check_runs; ++check) {
        server.seed = hash_text(fmt::format("check/{}", check), seed);
        const auto of_all = [&](double share) { progress((check + share) / check_runs); };
        checks.push_back(run_server(server, coarser * one_in, progress ? of_all : Progress{}));
    }
    return checks;
}

}  // namespace

Result simulate(const Scenario& scenario, const Workers& workers) {
    const std::uint32_t one_in = chosen_one_in(scenario);
    const std::vector<Scenario> servers = nodes_of(scenario);
    std::vector<Result> results(servers.size());
    std::vector<std::vector<Result>> checks(one_in == 1 ? 0 : servers.size());
    const auto job_at = [&](std::size_t job) -> Job {
        const std::size_t node = job % servers.size();
        if (job != node) {
            return {
                0, [&, node](const Progress& progress) { checks[node] = run_checks(servers[node], one_in, progress); }};
        }
        return {least_memory(sample_of(servers[node], one_in)),
                [&, node](const Progress& progress) { results[node] = run_server(servers[node], one_in, progress); }};
    };
    side_by_side(results.size() + checks.size(), job_at, workers);

    for (std::size_t node = 0; node < checks.size(); ++node) estimate_errors(results[node], checks[node]);
    Result result = scenario.shards.empty() ? std::move(results.front()) : cluster_result(scenario, results);
    const std::optional<Duration> interval = result.scenario.sample_every;
    result.scenario = scenario;
    result.scenario.sample_every = interval;
    if (one_in != 1) drop_unresolved(result);
    judge(result);
    return result;
}

Bytes estimate_memory(const Scenario& scenario) {
    const std::uint32_t one_in = chosen_one_in(scenario);
    Bytes most = 0;
    for (const Scenario& server : nodes_of(scenario)) most = std::max(most, least_memory(sample_of(server, one_in)));
    return most;
}

}  // namespace ttlsim
