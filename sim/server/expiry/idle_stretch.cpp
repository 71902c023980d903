#include "server/expiry/idle_stretch.hpp"

#include <algorithm>
#include <utility>

namespace ttlsim {

void IdleStretch::note_tick(bool rehashed, bool busy) {
    const Counters& counters = state_.counters;
    if (std::exchange(disturbances_, counters.disturbances()) != counters.disturbances() || rehashed) return end();
    const Tally now{state_.clock.now() - run_start, counters.expiry_time, counters.expired()};
    const Tally before = std::exchange(last_, now);
    if (ticks_++ == 0) {
        measure_afresh();
        sweeps_.clear();
        for (Database* database : state_.keyspace.databases()) sweeps_.emplace_back(*database, rounds_);
        return;
    }
    const bool quiet = !busy && now.expired == before.expired && !state_.has_other_memory_to_reclaim();
    for (SweepForecast& sweep : sweeps_) sweep.note_tick(quiet);
    if (now.expired > mean_lasts_until_) measure_afresh();
    if (!quiet) return;
    ++quiet_ticks_;
    quiet_.elapsed += now.elapsed - before.elapsed;
    quiet_.expiring += now.expiring - before.expiring;
}

/// As keys leave, a tick passes more empty buckets, so a mean lasts until one part of them has gone.
void IdleStretch::measure_afresh() {
    constexpr std::int64_t parts = 64;
    mean_lasts_until_ = state_.counters.expired() + state_.keyspace.keys_with_ttl() / parts;
    quiet_ticks_ = 0;
    quiet_ = {};
}

IdleStretch::Skipped IdleStretch::skip(Instant next_tick, Instant until) {
    // Before the clock is read: between commands, how often this is called depends on where the run pauses.
    if (state_.counters.disturbances() != disturbances_) return {};
    state_.read_clock();
    if (state_.has_other_memory_to_reclaim()) return {};
    const Duration period = quiet_.elapsed / quiet_ticks_;
    const auto ticks_before = [&](Instant instant) { return (instant - next_tick) / period - 1; };
    std::int64_t ticks = std::min<std::int64_t>(ticks_before(until), ticks_ / ticks_per_skipped_tick);
    if (ticks <= 0) return {};

    const DeadLedger& ledger = state_.keyspace.ledger;
    const std::int64_t dead_keys = ledger.total().dead.keys;
    const std::int64_t before_a_death =
        dead_keys != 0 ? 0 : ticks_before(std::min<Instant>(until, ledger.no_death_before()));
    if (before_a_death < ticks) {
        // The cursors tell nothing of fields.
        std::int64_t before_a_find = state_.keyspace.bodies.field_index.empty() ? ticks : 0;
        for (SweepForecast& sweep : sweeps_) {
            if (before_a_find != 0)
                before_a_find =
                    std::min(before_a_find, sweep.quiet_ticks_ahead(next_tick, period, dead_keys / state_.one_in));
        }
        ticks = std::max(before_a_find, before_a_death);
        if (ticks <= 0) return {};
    }
    for (SweepForecast& sweep : sweeps_) sweep.pass(ticks);
    const Duration expiring = ticks * (quiet_.expiring / quiet_ticks_);
    state_.counters.expiry_time += expiring;
    last_.expiring += expiring;
    last_.elapsed += ticks * period;
    ticks_ += ticks;
    return {ticks, ticks * period};
}

}  // namespace ttlsim
