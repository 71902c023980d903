#include "workload/ttl_drawer.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

using Kind = TtlChoice::Kind;

/// Uniform in [0, bound).
Millis draw_below(Millis bound, Random& random) {
    return Millis{random.below(static_cast<std::uint64_t>(bound.count()))};
}

/// Jitter cannot make a TTL zero or less, which the server would reject.
Millis draw_ttl(const TtlChoice& choice, Random& random) {
    return std::max(Millis{1}, choice.time + draw_shift(choice.jitter, random));
}

Deadline storable(Millis time) {
    return std::clamp(Deadline{time}, Deadline{}, latest_deadline);
}

TtlDrawer::Start start_by(const TtlChoice& choice, Random& random) {
    if (!has_deadline(choice)) return {};
    if (choice.kind != Kind::after) return {storable(choice.time + draw_shift(choice.jitter, random))};
    const Millis ttl = draw_ttl(choice, random);
    return {.deadline = storable(ttl), .ttl = ttl};
}

/// How long a key keeps a TTL on average, until it dies or gets the next.
double held_s(Millis ttl, double renewals) {
    return renewals > 0 ? -std::expm1(-renewals * to_seconds(ttl)) / renewals : to_seconds(ttl);
}

Millis longest_given(const TtlChoice& choice) {
    return choice.time + earliest_shift(choice.jitter) + choice.jitter.width;
}

}  // namespace

Millis earliest_shift(const Jitter& jitter) {
    if (jitter.spread == Spread::later) return {};
    return jitter.spread == Spread::earlier ? -jitter.width : -jitter.width / 2;
}

Millis draw_shift(const Jitter& jitter, Random& random) {
    if (jitter.width == Millis{}) return {};
    return earliest_shift(jitter) + draw_below(jitter.width + Millis{1}, random);
}

TtlDrawer::TtlDrawer(TtlRule rule) : rule_(rule.empty() ? TtlRule(1) : std::move(rule)), mix_(by_weight(rule_)) {}

bool TtlDrawer::constant_for_requests() const {
    return draws_nothing() && rule_.front().kind != Kind::every;
}

bool TtlDrawer::constant_at_start(GroupSpec::Age age) const {
    return draws_nothing() && (rule_.front().kind != Kind::after || age == GroupSpec::Age::fresh);
}

bool TtlDrawer::gives_ttls() const {
    return std::ranges::any_of(rule_, has_deadline);
}

void TtlDrawer::apply(Request& request, Instant now, Random& random) const {
    const TtlChoice& choice = choose(random);
    switch (choice.kind) {
        case Kind::none: request.effect = TtlEffect::clear; break;
        case Kind::keep: request.effect = TtlEffect::keep; break;
        case Kind::after:
            request.effect = TtlEffect::after;
            request.ttl = draw_ttl(choice, random);
            break;
        case Kind::at:
        case Kind::every:
            request.effect = TtlEffect::at;
            request.ttl = choice.kind == Kind::at ? choice.time : ((now - run_start) / choice.time + 1) * choice.time;
            request.ttl += draw_shift(choice.jitter, random);
            break;
    }
}

[[gnu::flatten]] TtlDrawer::Start TtlDrawer::fresh(Random& random) const {
    return start_by(choose(random), random);
}

[[gnu::flatten]] TtlDrawer::Start TtlDrawer::steady(double renewals, std::optional<double> place,
                                                    Random& random) const {
    const TtlChoice& choice = choose(random);
    if (choice.kind != Kind::after) return start_by(choice, random);
    const Millis ttl = draws_nothing() ? choice.time : draw_held_ttl(renewals, random);
    // Ages are uniform, but for the renewals that cut long ones short.
    double share = place ? *place : random.fraction();
    if (const double in_a_ttl = renewals * to_seconds(ttl); in_a_ttl > 0) {
        share = -std::log1p(share * std::expm1(-in_a_ttl)) / in_a_ttl;
    }
    const Millis age{static_cast<Millis::rep>(share * static_cast<double>(ttl.count()))};
    return {storable(ttl - age), age, ttl};
}

/// A running server holds each TTL in proportion to how often it is given and how long it is kept. This chooses a rule
/// as if it always gave its longest, and then turns down shorter ones by as much.
Millis TtlDrawer::draw_held_ttl(double renewals, Random& random) const {
    const auto most_held = [&](const TtlChoice& choice) {
        return choice.kind == Kind::after ? choice.weight * held_s(longest_given(choice), renewals) : 0;
    };
    while (true) {
        const TtlChoice* chosen = nullptr;
        double sum = 0;
        for (const TtlChoice& choice : rule_) {
            const double held = most_held(choice);
            sum += held;
            if (held > 0 && (chosen == nullptr || random.fraction() * sum < held)) chosen = &choice;
        }
        if (chosen == nullptr) return Millis{1};
        const Millis ttl = draw_ttl(*chosen, random);
        if (ttl == longest_given(*chosen)) return ttl;
        if (random.fraction() * most_held(*chosen) < chosen->weight * held_s(ttl, renewals)) return ttl;
    }
}

}  // namespace ttlsim
