#include "run/reading/pending.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ttlsim {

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
    const auto surges = std::ranges::lower_bound(pending, Pending::Kind::surge, {}, &Pending::kind);
    for (const Pending& each : std::span(pending.begin(), surges)) {
        result.cut_short = true;
        result.warnings.push_back(fmt::format("The run ended {}.", each.words));
    }

    result.motion = server.growth().motion();
    result.motion.surges.assign(surges, pending.end());
    for (const Client& client : workload.clients()) {
        if (client.is_behind()) result.motion.clients_behind.push_back(client.spec().name);
    }
}

}  // namespace ttlsim
