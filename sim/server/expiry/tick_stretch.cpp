#include "server/expiry/tick_stretch.hpp"

#include <utility>

namespace ttlsim {

bool TickStretch::meets_mass_death() {
    // With fewer than one key in this many dead, a cycle soon gives up, and stretched ticks keep its pace.
    constexpr std::int64_t parts = 4;
    const Keyspace& keyspace = state_.keyspace;
    if ((keyspace.ledger.total().dead.keys - dead_) * parts <= keyspace.keys_with_ttl()) return false;
    if (!state_.settings.active_expire || state_.clock.now() - last_tick_ < state_.timers.real_tick()) return false;
    hurried_ticks_ = 0;
    set(1);
    return true;
}

Instant TickStretch::next_look() const {
    const DeadLedger& ledger = state_.keyspace.ledger;
    const Instant soonest = state_.clock.now() + state_.timers.between_looks();
    const bool has_fields = ledger.total().dead_fields != 0 &&
                            state_.version.collections.field_expiry == FieldExpiry::by_deadline &&
                            state_.settings.active_expire;
    return has_fields ? soonest : std::max<Instant>(ledger.no_death_before(), soonest);
}

void TickStretch::note_tick(bool is_out_of_time, bool rehashed) {
    // A hurry that lasts needs no finer steps than this share of its length.
    constexpr std::int64_t steps = 256;
    constexpr std::int64_t easing = 4;
    const std::int64_t stretch = state_.timers.stretch;
    const bool has_gained = std::exchange(expired_, state_.counters.expired()) != state_.counters.expired() || rehashed;
    last_tick_ = state_.clock.now();
    dead_ = state_.keyspace.ledger.total().dead.keys;

    const bool is_behind = (is_out_of_time && stretch < state_.one_in) ||
                           (has_gained && never_gives_up(state_.version, dead_, state_.keyspace.keys_with_ttl()));
    hurried_ticks_ = is_behind ? hurried_ticks_ + stretch : 0;
    set(is_behind ? hurried_ticks_ / steps : dead_ != 0 || rehashed ? easing * stretch : state_.one_in);
}

}  // namespace ttlsim
