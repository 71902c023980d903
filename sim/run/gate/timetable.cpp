#include "run/gate/timetable.hpp"

#include <algorithm>
#include <numeric>

#include "run/reading/client_result.hpp"
#include "scenario/changes.hpp"
#include "scenario/limits.hpp"
#include "scenario/relevance.hpp"
#include "workload/given_rules.hpp"

namespace ttlsim {
namespace {

/// Of one that ends. If it has not yet, that is later than now.
double finish_s(const ClientRun& client, const Result& run) {
    const ClientSpec& spec = client.spec;
    if (client.figures.finished_s || run.motion.refuses_writes) return client.figures.finished_s.value_or(0);
    const std::optional<std::uint64_t> round = spec.repeat ? std::nullopt : spec.round_length(run.scenario.keys);
    const double sent_s = round        ? to_seconds(spec.start) + static_cast<double>(*round) / spec.pace()
                          : spec.trace ? 0
                                       : HUGE_VAL;
    return std::min(to_seconds(spec.stop), std::max(sent_s, 2 * *run.summary.duration_s));
}

struct Cycle {
    Duration period;
    bool is_smooth = false;
};

/// A short cycle meets every phase of a long one, or at least the top of a smooth one. Others drift, and are followed
/// for so many of the longest.
double joint_period_s(const std::vector<Cycle>& cycles) {
    constexpr std::int64_t most_periods = 64, tops_a_curve = 8;
    const Cycle longest = cycles.empty() ? Cycle{} : std::ranges::max(cycles, {}, [](const Cycle& each) {
        return std::pair(each.period, !each.is_smooth);
    });
    std::int64_t times = 1;
    for (const Cycle& cycle : cycles) {
        if (cycle.period <= longest.period / (longest.is_smooth ? tops_a_curve : most_periods)) continue;
        const std::int64_t own = cycle.period.count() / std::gcd(cycle.period.count(), longest.period.count());
        times = std::min(
            most_periods,
            std::lcm(times, std::min(own, cycle.is_smooth || longest.is_smooth ? tops_a_curve : most_periods)));
    }
    return static_cast<double>(times) * to_seconds(longest.period);
}

}  // namespace

Timetable::Timetable(const Result& run) {
    const Scenario& scenario = run.scenario;
    std::vector<Cycle> cycles;
    // Keys that are written until `written_s`, and then no more, die together.
    const auto add_deadlines = [&](const GivenRule& given, const GroupSpec& group, double written_s) {
        for (const From<TtlRule>& turn : given.in_turn) {
            for (const TtlChoice& choice : turn.value) {
                const double span_s = to_seconds(choice.time + choice.jitter.width);
                const bool is_steady = given.writer == nullptr && group.age == GroupSpec::Age::steady &&
                                       choice.kind == TtlChoice::Kind::after;
                if (choice.kind == TtlChoice::Kind::every && std::isinf(written_s)) cycles.push_back({choice.time});
                // Until then they pile up.
                if (choice.kind == TtlChoice::Kind::at && std::isinf(written_s))
                    last_step.put_off(span_s, "the keys of " + group.name + " have died");
                if (has_deadline(choice) && !is_steady)
                    last_deaths.put_off(span_s + (choice.kind == TtlChoice::Kind::at ? 0 : written_s),
                                        "the keys of " + group.name + " have died");
            }
        }
    };

    for (const Instant at : change_times(scenario)) traffic_settles_s = to_seconds(at);
    last_step.put_off(traffic_settles_s, "the last change");
    for (const GroupSpec& group : scenario.keys) {
        for (const GivenRule& given : rules_at_start(group)) add_deadlines(given, group, 0);
    }
    for (const ClientRun& client : clients_of(run)) {
        const ClientSpec& spec = client.spec;
        if (spec.stop <= spec.start) continue;
        const double until_s = spec.ends(scenario.keys) ? finish_s(client, run) : HUGE_VAL;
        if (!spec.only_watches()) last_step.put_off(until_s, spec.name + " has finished");
        if (names_keys(spec)) {
            for (const GivenRule& given : rules_given_by(spec, scenario.keys[*spec.group]))
                add_deadlines(given, scenario.keys[*spec.group], until_s);
        }
        last_step.put_off(to_seconds(spec.start), spec.name + " starts");
        if (std::isfinite(until_s) || (spec.only_watches() && spec.send.empty())) continue;
        const auto* ramp = std::get_if<RampRate>(spec.last_rate());
        const Instant changed =
            spec.later_rates.empty() ? spec.start : std::max(spec.start, spec.later_rates.back().at);
        const double settles_s = to_seconds(changed) + (ramp == nullptr ? 0 : to_seconds(ramp->over));
        last_step.put_off(settles_s, spec.name + " has reached its rate");
        traffic_settles_s = std::max(traffic_settles_s, settles_s);
        cycles.push_back({spec.repeat.value_or(Duration{})});
        if (spec.rate)
            cycles.push_back({period_of(*spec.last_rate()), std::holds_alternative<DailyRate>(*spec.last_rate())});
    }
    period_s = joint_period_s(cycles);
}

void Timetable::Event::put_off(double to_s, const std::string& other) {
    if (to_s > at_s && to_s <= to_seconds(limits::run)) *this = {to_s, other};
}

}  // namespace ttlsim
