#include "server/growth.hpp"

namespace ttlsim {

void Growth::note_levels(Bytes stranded) {
    // Each time that the run has become longer by one part in this many.
    constexpr int looks = 100;
    const Instant now = state_.clock.now();
    next_look_ = now + (now - run_start) / looks;
    const Keyspace& keyspace = state_.keyspace;
    for (GroupId group = 0; const Bytes bytes : keyspace.group_bytes()) {
        groups_[group].all.note(now, bytes);
        groups_[group].live.note(now, bytes - keyspace.ledger.group(group).dead.bytes);
        groups_[group].evicted.note(state_.counters.groups[group].evicted_live, now);
        ++group;
    }
    refused_.note(state_.counters.refused_writes, now);
    stranded_.note(now, stranded);
}

Motion Growth::motion() const {
    const Instant now = state_.clock.now();
    const Bytes whole = state_.keyspace.memory.used();
    Motion motion{.refuses_writes = refused_.has_moved_lately(now),
                  .strands_more = stranded_.is_rising(whole) && stranded_.keeps_growing()};
    for (const auto& [all, live, evicted] : groups_) {
        // At the limit, a group's live keys can still be gaining on its dead ones.
        motion.groups.push_back({.is_rising = all.is_rising(whole) || live.is_rising(whole),
                                 .keeps_growing = all.keeps_growing() || live.keeps_growing(),
                                 .grows_evenly = live.grows_evenly(),
                                 .is_evicted = evicted.has_moved_lately(now),
                                 .bytes_a_second = live.bytes_a_second()});
    }
    return motion;
}

}  // namespace ttlsim
