#include "server/growth.hpp"

#include <cmath>

namespace ttlsim {

void Growth::note_levels() {
    // Each time that the run has become longer by one part in this many.
    constexpr int looks = 100;
    const Instant now = state_.clock.now();
    next_look_ = now + (now - run_start) / looks;
    const Keyspace& keyspace = state_.keyspace;
    for (GroupId group = 0; const Bytes bytes : keyspace.group_bytes()) {
        groups_[group].all.note(now, bytes);
        groups_[group].live.note(now, bytes - keyspace.ledger.group(group).dead.bytes);
        ++group;
    }
    if (refused_.count != state_.counters.refused_writes) refused_ = {state_.counters.refused_writes, now};
    if (evicted_.count != state_.counters.evicted_live) evicted_ = {state_.counters.evicted_live, now};
}

double Growth::full_at_s() const {
    Bytes gain = 0;
    for (const Group& group : groups_) gain += group.live.late_gain();
    if (gain <= 0 || state_.settings.maxmemory == 0) return HUGE_VAL;
    const Memory& memory = state_.keyspace.memory;
    const Bytes room = std::max<Bytes>(0, memory.limit - memory.used() + state_.keyspace.ledger.total().dead.bytes);
    return to_seconds(state_.clock.now()) * (1 + static_cast<double>(room) / static_cast<double>(gain) / 2);
}

}  // namespace ttlsim
