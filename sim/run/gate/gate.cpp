#include "run/gate/gate.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "run/gate/condition.hpp"
#include "scenario/limits.hpp"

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

/// Whether a whole run might judge the condition otherwise than this sample does. Rare events count: a sample that
/// comes near its limit without an eviction, a refusal or a kill has not shown that there is none.
bool is_blurred(const Condition& condition, const Result& sample) {
    if (sample.one_in == 1 || sample.summary.oom_killed_s) return false;
    const Measure& figure = condition.measure();
    if (might_be_killed(sample)) return true;
    const Figure value = figure.figure_of(sample);
    if (!value) return sample.unresolved.contains(figure.name);
    const double error = figure.error_of(sample).value_or(0);
    const double low = std::max(0.0, *value - error);
    const double high = *value + error;
    const bool holds = condition.holds_for(*value);
    return condition.holds_for(low) != holds || condition.holds_for(high) != holds ||
           condition.holds_for(std::clamp(condition.bound(), low, high)) != holds;
}

/// A sample with a fixed N may grow coarser with its length, but a whole run stays whole.
Scenario lengthened(Scenario scenario, Duration duration) {
    scenario.duration = duration;
    scenario.sample_every.reset();
    if (scenario.one_in > 1U) {
        const std::uint32_t shorter = *std::exchange(scenario.one_in, std::nullopt);
        scenario.one_in = std::max(shorter, one_in_for_many_runs(scenario));
        scenario.one_in_may_grow = true;
    }
    return scenario;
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
    const auto reason = run.unresolved.find(condition.measure().name);
    const Figure error = condition.measure().error_of(run);
    std::string cause = "it comes too near its limit";
    if (reason != run.unresolved.end())
        cause = reason->second;
    else if (expectation.value && error > 0)
        cause = fmt::format("it gives {} ± {}", condition.spell(expectation.value),
                            humanize(*error, condition.measure().unit));
    expectation.undecided =
        fmt::format("a sample of one key in {} cannot tell ({}); a smaller --one-in may", run.one_in, cause);
    return expectation;
}

}  // namespace

Sequel::Sequel(Scenario scenario, const Workers& workers)
    : scenario_(std::move(scenario)), last_(start(scenario_, workers)) {}

Bytes Sequel::most_memory(Scenario scenario) {
    Bytes most = estimate_memory(scenario);
    while (scenario.duration && 2 * *scenario.duration <= limits::run && estimate_seconds(scenario) <= longest_sequel_s)
        most = std::max(most, estimate_memory(scenario = lengthened(scenario, 2 * *scenario.duration)));
    return most;
}

/// A run that goes on holds its nodes and its checks at once, which is too much for a cluster or a dear one.
Result Sequel::start(const Scenario& scenario, const Workers& workers) {
    run_.reset();
    const Course course = course_of(scenario);
    const bool can_go_on =
        scenario.duration && scenario.shards.empty() && !course.shortcut && course.seconds() <= longest_sequel_s;
    if (!can_go_on) return simulate(scenario, workers);
    return run_.emplace(scenario, course.one_in).advance_to(never, workers);
}

void Sequel::run_on_to(Duration duration, const Workers& workers) {
    duration = std::min<Duration>(duration, limits::run);
    if (duration == last_.scenario.duration) return;
    has_settled_ = false;
    const Scenario longer = lengthened(scenario_, duration);
    const Course course = course_of(longer);
    if (run_ && duration > last_.scenario.duration && run_->one_in() == course.one_in && !course.shortcut) {
        run_->lengthen(duration);
        last_ = run_->advance_to(never, aside(workers));
    } else {
        last_ = start(longer, aside(workers));
    }
}

void Sequel::settle(const Workers& workers, int most_runs) {
    if (has_settled_) return;
    for (int count = 0; count < most_runs && last_.unsettled; ++count) {
        const std::optional<Duration> duration = last_.unsettled->deciding;
        if (!duration || estimate_seconds(lengthened(scenario_, *duration)) > longest_sequel_s) break;
        run_on_to(*duration, workers);
    }
    has_settled_ = true;
}

Result Sequel::decide(const Workers& workers) {
    Result result = last_;
    for (Expectation& expectation : result.expectations) expectation = ruling_on(expectation.condition, result);

    const auto may_yet_fail = [](const Expectation& expectation) {
        return (expectation.met || expectation.is_blurred) &&
               Condition(expectation.condition).measure().row->nature != Nature::tally;
    };
    if (std::ranges::any_of(result.expectations, may_yet_fail)) settle(workers);
    for (Expectation& expectation : result.expectations) {
        if (!may_yet_fail(expectation)) continue;
        if (last_.scenario.duration != result.scenario.duration) {
            expectation = ruling_on(expectation.condition, last_);
            expectation.run_on_to_s = to_seconds(*last_.scenario.duration);
        }
        if (last_.unsettled && may_yet_fail(expectation)) {
            expectation.met = expectation.is_blurred = false;
            expectation.undecided = describe(*last_.unsettled);
        }
    }
    if (!scenario_.one_in) sharpen(result, workers);
    return result;
}

std::string describe(const Unsettled& doubt) {
    if (!doubt.deciding) return doubt.cause + "; give it a stop, or the server a maxmemory";
    return fmt::format("{}; a duration of {} would decide it", doubt.cause, spell_duration(*doubt.deciding));
}

Result simulate_and_decide(const Scenario& scenario, const Workers& workers) {
    return scenario.expect.empty() ? simulate(scenario, workers) : Sequel(scenario, workers).decide(workers);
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
        if (std::ranges::none_of(result.expectations, is_open)) continue;
        Scenario scenario = run_on_to_s ? lengthened(result.scenario, from_seconds(*run_on_to_s)) : result.scenario;
        scenario.one_in = chosen_one_in(scenario);
        while (std::ranges::any_of(result.expectations, is_open)) {
            scenario.one_in = std::max(1U, *scenario.one_in / finer);
            scenario.one_in_may_grow = false;
            if (estimate_seconds(scenario) > longest_sequel_s) break;
            // Its shortcut may yet fail.
            scenario.one_in_may_grow = true;
            const Result run = simulate(scenario, aside(workers));
            if (run.one_in != scenario.one_in) break;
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
