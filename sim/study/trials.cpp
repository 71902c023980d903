#include "study/trials.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "run/reading/client_result.hpp"
#include "study/horizon.hpp"

namespace ttlsim {

Trials::Trials(Document base, std::string path, Scale scale, std::vector<std::string> conditions, Workers workers)
    : base_(std::move(base)),
      path_(std::move(path)),
      scale_(std::move(scale)),
      conditions_(std::move(conditions)),
      rounds_(std::move(workers)) {}

void Trials::run(std::vector<TrialKey> keys) {
    std::erase_if(keys, [&](const TrialKey& key) { return trials_.contains(key); });
    std::vector<Cell> cells;
    cells.reserve(keys.size());
    for (const TrialKey& key : keys) cells.push_back(plan(key));
    rounds_.run(cells);

    std::vector<TrialKey> doubted;
    for (std::size_t index = 0; index < keys.size(); ++index) {
        Trial& trial = trials_[keys[index]] = judged(keys[index], std::move(cells[index].runs.front()));
        if (trial.standing != Trial::Standing::met || !may_hide_trouble(trial)) continue;
        trial.standing = Trial::Standing::postponed;
        if (trial.result.scenario.duration && path_ != "duration") doubted.push_back(trial.key);
    }
    look_past_the_end(doubted);
}

Cell Trials::plan(const TrialKey& key, std::vector<Assignment> more) const {
    more.insert(more.begin(), {path_, scale_.spell(key.amount)});
    Cell cell = plan_cell(base_, std::move(more));
    Scenario& scenario = cell.runs.front().scenario;
    scenario.seed += key.seed_index;
    if (key.one_in) scenario.one_in = key.one_in;
    scenario.machine.slowdown *= key.slowdown;
    scenario.expect = conditions_;
    check_expectations(scenario);
    // A search for the duration asks about the run alone, and not what follows it.
    if (path_ == "duration") scenario.expect.clear();
    return cell;
}

Trial Trials::judged(const TrialKey& key, Result result) const {
    if (result.expectations.empty()) {
        result.scenario.expect = conditions_;
        judge(result);
    }
    double excess = -HUGE_VAL;
    auto standing = Trial::Standing::met;
    for (const Expectation& each : result.expectations) {
        const double bound = Condition(each.condition, result.scenario).bound();
        const bool is_measurable = each.value && std::isfinite(bound) && !each.killed_s;
        const double distance = is_measurable ? std::abs(*each.value - bound) / (bound == 0 ? 1 : bound) : HUGE_VAL;
        excess = std::max(excess, each.met ? -distance : distance);
        if (each.met || standing == Trial::Standing::missed) continue;
        standing = each.undecided.empty() ? Trial::Standing::missed : Trial::Standing::undecided;
    }
    return {key, scale_.spell(key.amount), std::move(result), standing, excess};
}

/// Whether the path belongs to a client that the run stopped in the middle of its batch.
bool Trials::leaves_batch_undone(const Result& result) const {
    return std::ranges::any_of(clients_of(result), [&](const ClientRun& client) {
        const bool has_batch = client.spec.stop == never && client.spec.ends(result.scenario.keys);
        return has_batch && path_.starts_with("clients." + client.spec.name + ".") && !client.figures.finished_s;
    });
}

bool Trials::may_hide_trouble(const Trial& trial) const {
    const Result& result = trial.result;
    if (path_ == "duration" || !result.scenario.duration) return result.cut_short;
    const bool late =
        scale_.kind() == Scale::Kind::duration && trial.key.amount > to_seconds(*result.scenario.duration) / 2;
    const bool has_run_on =
        std::ranges::any_of(result.expectations, [](const Expectation& each) { return each.run_on_to_s.has_value(); });
    return (result.cut_short && !has_run_on) || late || leaves_batch_undone(result);
}

/// Such a trial counts only if a longer run, which gets to the trouble, meets the conditions too.
void Trials::look_past_the_end(const std::vector<TrialKey>& doubted) {
    std::vector<Cell> cells;
    for (const TrialKey& key : doubted) {
        const Duration delay = scale_.kind() == Scale::Kind::duration ? from_seconds(key.amount) : Duration{};
        cells.push_back(plan(key, {longer_duration(trials_.at(key).result, delay)}));
    }
    rounds_.run(cells);
    for (std::size_t index = 0; index < doubted.size(); ++index) {
        const Result& longer = cells[index].runs.front();
        const bool still_waiting = (longer.cut_short && !longer.summary.last_deadline_s) || leaves_batch_undone(longer);
        if (meets_expectations(longer) && !still_waiting) trials_.at(doubted[index]).standing = Trial::Standing::met;
    }
}

}  // namespace ttlsim
