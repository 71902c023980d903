#include "run/reading/pending.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "scenario/limits.hpp"

namespace ttlsim {
namespace {

/// A duration that shows what follows from an event at `event_s`, and is at least twice that of the run so far. It is
/// whole days, hours, minutes or seconds, of which it has at least three.
Duration deciding_duration(Instant now, double event_s = 0) {
    constexpr double aftermath = 1.25;
    const double seconds = std::max(2 * to_seconds(now), std::isinf(event_s) ? 0 : aftermath * event_s);
    double unit_s = 1;
    for (const double larger_s : {60, 3'600, 86'400}) unit_s = seconds >= 3 * larger_s ? larger_s : unit_s;
    return from_seconds(std::min(std::ceil(seconds / unit_s) * unit_s, to_seconds(limits::run)));
}

/// None once the keys are level, or the limit already does to their writers what it will go on doing.
std::optional<Unsettled> doubt_of_keys(std::span<const Inflow> inflows, const Server& server, bool can_be_killed,
                                       Instant now) {
    const Growth& growth = server.growth();
    const Settings& settings = server.state().settings;
    const auto is_early = [&](const Inflow& inflow) { return to_seconds(now) < inflow.level_s; };
    const auto is_rising = [&](const Inflow& inflow) {
        return growth.is_rising(static_cast<GroupId>(*inflow.client->group));
    };
    if (growth.refuses_writes()) return std::nullopt;
    if (growth.evicts_live_keys()) {
        const auto crowds = [&](const Inflow& each) {
            return each.makes_lasting_keys && (is_early(each) || is_rising(each));
        };
        if (!settings.policy.volatile_only || std::ranges::none_of(inflows, crowds)) return std::nullopt;
        return Unsettled{"keys with no TTL are still crowding out those that can be evicted", deciding_duration(now)};
    }

    const Inflow& slowest = *std::ranges::max_element(inflows, {}, &Inflow::level_s);
    const std::string& writer = slowest.client->name;
    if (std::isinf(slowest.level_s) && settings.maxmemory == 0 && !can_be_killed)
        return Unsettled{fmt::format("memory rises for ever, as {} never stops making keys with no TTL", writer)};
    if (is_early(slowest)) {
        return Unsettled{fmt::format("the run ends before the keys of {} have reached their level", writer),
                         deciding_duration(now, std::min(slowest.level_s, growth.full_at_s()))};
    }
    if (std::ranges::none_of(inflows, is_rising)) return std::nullopt;
    return Unsettled{"memory is still rising when the run ends", deciding_duration(now)};
}

}  // namespace

void note_pending(Result& result, const Workload& workload, const Server& server, const Reading& reading) {
    const Scenario& scenario = result.scenario;
    std::vector<Pending> pending = reading.pending;
    const auto is_deadline = [](const Pending& each) { return each.kind == Pending::Kind::deadline; };
    // Then no key has died because all are renewed or evicted, and not because their time is yet to come.
    if (workload.has_outlasted_its_ttls(reading.at)) std::erase_if(pending, is_deadline);
    if (server.state().keyspace.ledger.awaits_deaths()) workload.report(pending, reading.at);
    if (!scenario.duration && reading.at - run_start >= open_run_cap) {
        std::erase_if(pending, is_deadline);
        result.cut_short = true;
        result.warnings.push_back(
            fmt::format("The run stopped at its cap of {}, before it had drained. A duration can go further.",
                        spell_duration(open_run_cap)));
    }
    std::ranges::stable_sort(pending, {}, &Pending::kind);
    const auto surges = std::ranges::find(pending, Pending::Kind::surge, &Pending::kind);
    for (const Pending& each : std::span(pending.begin(), surges)) {
        result.cut_short = true;
        result.warnings.push_back(fmt::format("The run ended {}.", each.words));
    }

    if (!scenario.duration || reading.residence.is_killed) return;
    const std::vector<Inflow> inflows = workload.inflows(reading.at);
    if (inflows.empty()) return;
    // The soonest, since a condition that is missed there needs no longer run.
    result.unsettled = doubt_of_keys(inflows, server, scenario.machine.memory != 0, reading.at);
    for (const Pending& surge : std::span(surges, pending.end())) {
        const Duration deciding = deciding_duration(reading.at, surge.due_s);
        if (!result.unsettled || deciding < result.unsettled->deciding) result.unsettled = {surge.words, deciding};
    }
}

}  // namespace ttlsim
