// What the traffic has yet to do at an instant of a run.

#include <algorithm>
#include <cmath>

#include "workload/given_rules.hpp"
#include "workload/ttl_drawer.hpp"
#include "workload/workload.hpp"

namespace ttlsim {
namespace {

/// How long its rate takes to rise to where it stays, or to go through one period.
double swing_s(const ClientSpec& client) {
    const Rate* const rate = client.last_rate();
    Duration swing = client.repeat.value_or(Duration{});
    if (const auto* ramp = std::get_if<RampRate>(rate); ramp != nullptr && ramp->to > ramp->from) swing += ramp->over;
    return to_seconds(rate == nullptr ? swing : std::max(swing, period_of(*rate)));
}

Inflow inflow_of(const Client& client, const GroupSpec& group, Instant now) {
    // Random picks have reached 95% of a group after this many picks a key.
    constexpr double picks_to_fill = 3;
    const ClientSpec& spec = client.spec();
    const auto last_change = [](const auto& later) { return later.empty() ? run_start : later.back().at; };
    Instant changed = std::max(last_change(spec.later_rates), last_change(group.later_sizes));
    double period_s = swing_s(spec);

    // A key lasts until its own deadline, or until that of its last field.
    const std::vector<GivenRule> rules = rules_given_by(spec, group);
    const bool has_key_rule = std::ranges::count(rules, false, &GivenRule::is_on_fields) > 0;
    double life_s = 0;
    for (const GivenRule& given : rules) {
        changed = std::max(changed, last_change(given.in_turn));
        if (given.is_on_fields == has_key_rule) continue;
        life_s = std::max(life_s, longest_life_s(given.last()) + spec.touches * to_seconds(spec.touch_every));
        for (const TtlChoice& choice : given.last()) {
            if (choice.kind == TtlChoice::Kind::every) period_s = std::max(period_s, to_seconds(choice.time));
        }
    }

    const bool starts_full = group.count == group.keys_at_start() && changed == run_start;
    double filling_s = starts_full ? 0 : life_s;
    if (const auto sent = static_cast<double>(client.counters().commands); group.count && sent > 0) {
        const double pace = sent / to_seconds(now - spec.start);
        filling_s = std::min(filling_s, picks_to_fill * static_cast<double>(*group.count) / pace);
    } else if (group.count && std::isinf(filling_s)) {
        filling_s = 0;  // Its pace will show once it has started.
    }
    return {&spec, to_seconds(std::max(spec.start, changed)) + filling_s + period_s,
            std::isinf(life_s) || !has_key_rule};
}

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

std::vector<Inflow> Workload::inflows(Instant now) const {
    std::vector<Inflow> inflows;
    for (const Client& client : clients_) {
        if (never_stops_making_keys(client.spec(), specs_))
            inflows.push_back(inflow_of(client, specs_[*client.spec().group], now));
    }
    return inflows;
}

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
