#include "run/loose_ends.hpp"

#include <fmt/format.h>

#include "scenario/relevance.hpp"
#include "workload/ttl_drawer.hpp"

namespace ttlsim {
namespace {

using Kind = TtlChoice::Kind;

/// A TTL choice that some keys get.
struct GivenTtl {
    const std::string& group;
    const TtlChoice& choice;
    bool shared;  ///< whether the keys count from one instant, and so die in one window
};

std::vector<GivenTtl> given_ttls(const Scenario& scenario) {
    std::vector<GivenTtl> given;
    const auto add = [&](const GroupSpec& group, const TtlRule& rule, bool start_together) {
        for (const TtlChoice& choice : rule) {
            if (has_deadline(choice))
                given.push_back({group.name, choice, start_together || choice.kind != Kind::after});
        }
    };
    for (const GroupSpec& group : scenario.keys) {
        if (!group.preloaded) continue;
        for (const TtlRule* rule : {&group.ttl, &group.field_ttl})
            add(group, *rule, group.age == GroupSpec::Age::fresh);
    }
    for (const ClientSpec& client : scenario.clients) {
        if (!client.enabled || !client.group || !client.writes()) continue;
        const GroupSpec& group = scenario.keys[*client.group];
        add(group, client.ttl.empty() ? group.ttl : client.ttl, false);
    }
    return given;
}

bool ends_inside_window(const TtlChoice& choice, Instant end) {
    Duration since_opening = end - run_start - choice.time - earliest_shift(choice.jitter);
    if (choice.kind == Kind::every && since_opening > Duration{}) since_opening %= choice.time;
    return since_opening > Duration{} && since_opening < choice.jitter.width;
}

/// Whether keys were still dying one by one at the end, with the cycle keeping up.
bool in_steady_churn(const Server& server, Instant end) {
    const Duration lately = std::max<Duration>(std::chrono::seconds{1}, (end - run_start) / 20);
    const std::span<const Stretches::Stretch> dying = server.state().keyspace.ledger.deaths().all();
    std::size_t first = dying.size() - 1;
    // Deaths at random times leave short gaps.
    while (first > 0 && dying[first].from - dying[first - 1].to < lately / 4) --first;
    return end - dying.back().to < lately && dying.back().to - dying[first].from > lately && !server.expiry_is_behind();
}

}  // namespace

std::vector<std::string> loose_ends(const Scenario& scenario, const Server& server, Instant end) {
    const DeadLedger& ledger = server.state().keyspace.ledger;
    std::vector<std::string> warnings;
    if (!scenario.duration && end - run_start >= open_run_cap) {
        warnings.push_back(
            fmt::format("The run stopped at its cap of {}, before it had drained. A duration can go further.",
                        spell_duration(open_run_cap)));
    } else if (!ledger.total().last_death && ledger.awaits_deaths()) {
        warnings.emplace_back("The run ended before any deadline had passed.");
    }
    for (const GivenTtl& given : given_ttls(scenario)) {
        if (given.shared && ledger.awaits_deaths() && ends_inside_window(given.choice, end)) {
            warnings.push_back(fmt::format("The run ended inside the jitter window of {}.", given.group));
            break;
        }
    }
    if (const std::int64_t dead = ledger.total().dead.keys; dead != 0 && !in_steady_churn(server, end)) {
        warnings.push_back(fmt::format("The run ended inside a drain, with {} dead keys left.",
                                       humanize(static_cast<double>(dead * server.state().one_in), Unit::count)));
    } else if (const std::int64_t fields = ledger.total().dead_fields; fields != 0 && !in_steady_churn(server, end)) {
        warnings.push_back(fmt::format("The run ended inside a drain, with {} dead fields left.",
                                       humanize(static_cast<double>(fields * server.state().one_in), Unit::count)));
    } else if (dead == 0 && ledger.total().last_removal > std::max(end, server.now())) {
        warnings.emplace_back("The run ended inside a drain, with values still being freed in the background.");
    }
    return warnings;
}

}  // namespace ttlsim
