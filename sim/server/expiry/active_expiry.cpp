#include "server/expiry/active_expiry.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "server/expiry/tick_stretch.hpp"

namespace ttlsim {
namespace {

// The weights of expired_stale_perc, as the servers have them.
constexpr double new_in_the_average = 0.05;
constexpr double kept_of_the_average = 0.95;
constexpr std::int64_t rounds_between_time_checks = 16;

}  // namespace

void ActiveExpiry::run_fast_cycle(std::int64_t weight) {
    const Duration budget = state_.timers.fast_cycle;
    const Instant now = state_.clock.now();
    if (now < next_fast_cycle_) return;
    next_fast_cycle_ = now + 2 * budget * weight;
    if (!out_of_time_ && (rounds_due_ += weight) < state_.one_in) return;
    rounds_due_ %= state_.one_in;
    run_cycle(budget, weight, false);
}

void ActiveExpiry::look_between_ticks() {
    const Instant start = state_.clock.now();
    if (state_.settings.active_expire && fields_.run_between_ticks())
        state_.counters.expiry_time += state_.clock.now() - start;
}

void ActiveExpiry::count_quiet_cycles(std::int64_t cycles) {
    constexpr std::int64_t all_forgotten = 500;
    stale_share_ =
        cycles < all_forgotten ? stale_share_ * std::pow(kept_of_the_average, static_cast<double>(cycles)) : 0;
}

Duration& ActiveExpiry::run_cycle(Duration real_budget, std::int64_t weight, bool is_slow) {
    constexpr int databases_a_cycle = 16;
    const bool is_light = weight < state_.one_in;
    const Duration budget =
        (is_light ? with_overrun(real_budget) : real_budget) * weight - std::exchange(overdraft_, {});
    if (budget <= Duration{}) {
        overdraft_ = -budget;
        state_.counters.capped_cycles += weight;
        return state_.counters.waited_for_budget;
    }
    const int databases = state_.databases();
    const int quota = out_of_time_ ? databases : std::min(databases, databases_a_cycle);
    out_of_time_ = false;
    Cycle cycle{state_.clock.mark(), budget, weight};
    // Redis always starts with the fields. In Valkey they take turns with the keys.
    if (state_.version.collections.field_expiry == FieldExpiry::by_sweep) fields_go_first_ = !fields_go_first_;
    const auto expire_fields = [&] {
        return fields_.has_work() && fields_.run(cycle.start.at + budget, weight, is_slow);
    };
    out_of_time_ = fields_go_first_ && expire_fields();
    const WorkClock::Mark before_keys = state_.clock.mark();
    if (!out_of_time_) visit_databases(cycle, quota);
    if (weight > 1) {
        // The whole server meets light keys over many cycles, and a client waits for the worst round of them.
        const Work felt = state_.clock.felt_beside_since(before_keys);
        state_.clock.feel(std::max(cycle.most_felt, felt / weight) - felt);
    }
    if (!out_of_time_ && !fields_go_first_) out_of_time_ = expire_fields();

    state_.counters.expiry_time += state_.clock.now() - cycle.start.at;
    if (out_of_time_) state_.counters.capped_cycles += weight;
    if (is_light) settle_up(cycle, real_budget);
    const double share =
        cycle.expired != 0 ? static_cast<double>(cycle.expired) / static_cast<double>(cycle.examined) : 0;
    // Left to decay for hours, the average would become a denormal number, which is slow.
    stale_share_ = new_in_the_average * share + (stale_share_ > 1e-9 ? kept_of_the_average * stale_share_ : 0);
    if (out_of_time_) return state_.counters.waited_for_budget;
    return cycle.skipped_sparse ? state_.counters.waited_for_table : state_.counters.waited_for_dead_share;
}

Duration ActiveExpiry::with_overrun(Duration budget) const {
    return Duration{round_up(budget.count(), between_checks_.count())};
}

void ActiveExpiry::settle_up(const Cycle& cycle, Duration real_budget) {
    const Duration spent = state_.clock.now() - cycle.start.at;
    const std::int64_t real_rounds =
        std::max(rounds_between_time_checks, cycle.examined / state_.settings.keys_a_round());
    const Duration between_checks = spent * rounds_between_time_checks / real_rounds;
    if (out_of_time_) {
        between_checks_ = std::max(between_checks, Duration{1});
        overdraft_ = std::max(Duration{}, spent - cycle.budget);
    }
    // The whole server then works for as long at a stretch.
    if (!never_gives_up(state_.version, cycle.expired, cycle.examined)) return;
    const Duration pause =
        std::min(spent / cycle.weight, between_checks + (between_checks < real_budget ? real_budget : Duration{}));
    state_.clock.feel_at_least(pause, cycle.start);
}

/// The server steps through every index; this jumps over those that were never used.
void ActiveExpiry::visit_databases(Cycle& cycle, int quota) {
    const int databases = state_.databases();
    const bool counts_empty_databases = state_.version.expiry_order != ExpiryOrder::scan_one_lap;
    const int reach = counts_empty_databases ? quota : databases;
    const int first = next_database_;
    const auto wrapped = [&](int index) { return index < databases ? index : index - databases; };
    next_database_ = wrapped(first + reach);

    const std::span<Database* const> in_use = state_.keyspace.databases();
    auto next = std::ranges::lower_bound(in_use, first, {}, &Database::index);
    int passed = 0;
    for (std::size_t left = in_use.size(); left != 0; --left, ++next) {
        if (next == in_use.end()) next = in_use.begin();
        Database& database = **next;
        const int distance = wrapped(database.index() + databases - first);
        if (distance >= reach) return;
        if (database.size(KeySet::ttl_keys) == 0) continue;

        // An empty database counts as a round.
        cycle.rounds += distance - passed;
        passed = distance + 1;
        work_on(database, cycle);
        if (out_of_time_ || --quota == 0) {
            next_database_ = wrapped(database.index() + 1);
            return;
        }
    }
}

void ActiveExpiry::work_on(Database& database, Cycle& cycle) {
    const bool is_light = cycle.weight < state_.one_in;
    const std::int64_t keys_a_round = state_.settings.keys_a_round();
    while (database.size(KeySet::ttl_keys) != 0) {
        const WorkClock::Mark before = state_.clock.mark();
        const auto round = rounds_.take(database, std::min(keys_a_round, database.size(KeySet::ttl_keys)));
        cycle.most_felt = std::max(cycle.most_felt, state_.clock.felt_beside_since(before));
        cycle.examined += round.keys;
        cycle.expired += round.expired;
        cycle.skipped_sparse |= round.skipped_sparse;
        const bool checks_time = is_light ? worth_repeating(round) : ++cycle.rounds % rounds_between_time_checks == 0;
        if (checks_time && state_.clock.now() - cycle.start.at > cycle.budget) {
            out_of_time_ = true;
            return;
        }
        if (!worth_repeating(round)) return;
    }
}

bool ActiveExpiry::worth_repeating(const ExpiryRounds::Round& round) const {
    if (round.ends_turn) return false;
    if (state_.version.expiry_order == ExpiryOrder::random_keys) return round.expired > 5 * state_.one_in;
    // The server compares a whole percentage, rounded down. An empty round repeats.
    return round.expired * 100 >= (state_.settings.tolerated_percent() + 1) * round.keys;
}

void ActiveExpiry::report(std::vector<Pending>& pending, Instant now) const {
    const DeadAccount& total = state_.keyspace.ledger.total();
    if (!total.last_death && state_.keyspace.ledger.awaits_deaths()) {
        pending.push_back({Pending::Kind::deadline, "before any deadline had passed"});
    } else if (total.has_dead() && !keeps_up_with_churn(now)) {
        const std::int64_t left = total.dead.keys != 0 ? total.dead.keys : total.dead_fields;
        pending.push_back({Pending::Kind::drain, fmt::format("inside a drain, with {} dead {} left",
                                                             humanize(static_cast<double>(left), Unit::count),
                                                             total.dead.keys != 0 ? "keys" : "fields")});
    } else if (total.dead.keys == 0 && total.last_removal > std::max(now, state_.clock.now())) {
        pending.push_back({Pending::Kind::drain, "inside a drain, with values still being freed in the background"});
    }
}

/// Whether keys have been dying one by one until `now`, and the cycle has time for them.
bool ActiveExpiry::keeps_up_with_churn(Instant now) const {
    const Duration lately = std::max<Duration>(std::chrono::seconds{1}, (now - run_start) / 20);
    const std::span<const Stretches::Stretch> dying = state_.keyspace.ledger.deaths().all();
    std::size_t first = dying.size() - 1;
    // Deaths at random times leave short gaps.
    while (first > 0 && dying[first].from - dying[first - 1].to < lately / 4) --first;
    return now - dying.back().to < lately && dying.back().to - dying[first].from > lately && !out_of_time_;
}

}  // namespace ttlsim
