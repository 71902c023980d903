#include "run/run.hpp"

#include <fmt/format.h>

#include "run/cluster.hpp"
#include "run/gate/condition.hpp"
#include "run/sample/estimates.hpp"
#include "run/sample/thinning.hpp"
#include "run/simulation.hpp"
#include "scenario/share.hpp"

namespace ttlsim {
namespace {

/// A part's result is put forward as that of `whole`, over the part's time.
void give_scenario(Result& result, Scenario whole) {
    whole.duration = result.scenario.duration;
    whole.sample_every = result.scenario.sample_every;
    result.scenario = std::move(whole);
}

}  // namespace

Run::Run(Scenario scenario) : scenario_(std::move(scenario)), one_in_(chosen_one_in(scenario_)) {}

Run::~Run() = default;

void Run::lengthen(Duration duration) {
    scenario_.duration = duration;
    for (const std::unique_ptr<Simulation>& simulation : simulations_) simulation->lengthen(duration);
}

Result Run::advance_to(Instant until, const Workers& workers, bool goes_on) {
    const std::vector<Scenario> nodes = nodes_of(scenario_);
    const std::size_t runs_a_node = one_in_ == 1 ? 1 : 1 + check_runs;
    std::vector<Result> results(nodes.size() * runs_a_node);
    simulations_.resize(results.size());
    std::vector<Plan> plans;
    plans.reserve(nodes.size());
    for (const Scenario& node : nodes) plans.emplace_back(demand_of(node), one_in_, nodes.size());

    const auto job_at = [&](std::size_t index) {
        const Scenario& node = nodes[index / runs_a_node];
        const std::size_t turn = index % runs_a_node;
        const Plan plan = plans[index / runs_a_node].coarser(turn == 0 ? 1 : coarser);
        const std::uint64_t seed = turn == 0 ? node.seed : hash_text(fmt::format("check/{}", turn - 1), node.seed);
        return Job{plan.own_bytes(), [&, index, seed, plan](const Progress& progress) {
                       std::unique_ptr<Simulation>& simulation = simulations_[index];
                       if (!simulation)
                           simulation = std::make_unique<Simulation>(sample_of(node, plan, seed), plan.one_in());
                       simulation->advance_to(until, progress);
                       results[index] = goes_on ? simulation->result() : std::move(*simulation).result();
                       if (!goes_on) simulation.reset();

                       give_scenario(results[index], node);
                   }};
    };
    side_by_side(results.size(), job_at, workers);

    std::vector<Result> of_nodes;
    for (auto own = results.begin(); own != results.end(); own += static_cast<std::ptrdiff_t>(runs_a_node)) {
        if (one_in_ != 1) estimate_errors(*own, {own + 1, runs_a_node - 1}, plans[of_nodes.size()]);
        of_nodes.push_back(std::move(*own));
    }
    Result result = scenario_.shards.empty() ? std::move(of_nodes.front()) : cluster_result(scenario_, of_nodes);
    give_scenario(result, scenario_);
    if (one_in_ != 1) mark_unresolved(result);
    for (const std::string& text : scenario_.expect)
        result.expectations.push_back(Condition(text, &scenario_).judge(result));
    return result;
}

Bytes estimate_memory(const Scenario& scenario) {
    const std::uint32_t one_in = chosen_one_in(scenario);
    const std::vector<Scenario> nodes = nodes_of(scenario);
    Bytes most = 0;
    for (const Scenario& node : nodes) most = std::max(most, Plan(demand_of(node), one_in, nodes.size()).own_bytes());
    return most;
}

}  // namespace ttlsim
