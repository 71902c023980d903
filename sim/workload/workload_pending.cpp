// What the traffic has yet to do at an instant of a run.

#include <algorithm>

#include "workload/given_rules.hpp"
#include "workload/ttl_drawer.hpp"
#include "workload/workload.hpp"

namespace ttlsim {
namespace {

/// Keys that count their TTLs `from_the_start` share a window too.
bool is_in_window(const std::vector<GivenRule>& rules, bool from_the_start, Instant now) {
    const auto is_open = [&](const TtlChoice& choice) {
        Duration since_opening = now - run_start - choice.time - earliest_shift(choice.jitter);
        if (choice.kind == TtlChoice::Kind::every && since_opening > Duration{}) since_opening %= choice.time;
        return has_deadline(choice) && (from_the_start || choice.kind != TtlChoice::Kind::after) &&
               since_opening > Duration{} && since_opening < choice.jitter.width;
    };
    return std::ranges::any_of(rules, [&](const GivenRule& given) {
        return std::ranges::any_of(in_force(given.in_turn, now)->value, is_open);
    });
}

}  // namespace

bool Workload::has_outlasted_its_ttls(Instant now) const {
    const auto are_over = [&](const std::vector<GivenRule>& rules, Instant written) {
        return std::ranges::all_of(rules, [&](const GivenRule& given) {
            return std::ranges::all_of(given.in_turn, [&](const From<TtlRule>& turn) {
                return std::ranges::all_of(turn.value, [&](const TtlChoice& choice) {
                    return !has_deadline(choice) ||
                           std::max(written, turn.at) + choice.time + choice.jitter.width < now;
                });
            });
        });
    };
    const auto has_outlasted = [&](const Client& client) {
        const ClientSpec& spec = client.spec();
        if (spec.only_watches()) return true;
        // The keys of one that ends are renewed only until then.
        const Instant written = spec.ends(specs_) ? client.counters().finished.value_or(now) : spec.start;
        return spec.group && are_over(rules_given_by(spec, specs_[*spec.group]), written);
    };
    return std::ranges::all_of(clients_, has_outlasted) && std::ranges::all_of(specs_, [&](const GroupSpec& group) {
               return are_over(rules_at_start(group), run_start);
           });
}

void Workload::report(std::vector<Pending>& pending, Instant now) const {
    const auto report = [&](const GroupSpec& group) {
        pending.push_back({Pending::Kind::deadline, "inside the jitter window of " + group.name});
    };
    for (const GroupSpec& group : specs_) {
        if (is_in_window(rules_at_start(group), group.age == GroupSpec::Age::fresh, now)) return report(group);
    }
    for (const Client& client : clients_) {
        const std::optional<std::size_t> group = client.spec().group;
        if (group && is_in_window(rules_given_by(client.spec(), specs_[*group]), false, now))
            return report(specs_[*group]);
    }
}

}  // namespace ttlsim
