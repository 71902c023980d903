#include "server/process/replication.hpp"

#include <cmath>
#include <utility>

namespace ttlsim {

Replication::Replication(ServerState& state, Child& child)
    : state_(state), child_(child), backlog_(state.settings.repl_backlog_used) {
    if (state.settings.replicas > 0) publish(0);
}

bool Replication::is_settled() const {
    if (state_.settings.replicas == 0) return true;
    return state_.settings.replicas_stalled ? link_ == Link::cut_off && state_.clock.now() >= until_
                                            : link_ == Link::online && held() == 0;
}

void Replication::report(std::vector<Pending>& pending) const {
    // Room in the backlog counts from one part in this many of the server's memory.
    constexpr Bytes notable_parts = 100;
    if (state_.settings.replicas == 0) return;
    if (state_.counters.replica_cutoffs.count == 0 && gap_.is_filling(state_))
        pending.push_back({Pending::Kind::surge, "the replicas are still falling behind when the run ends"});
    // The second sync shows whether they go on for ever.
    if (link_ != Link::online && !state_.settings.replicas_stalled && state_.counters.full_syncs < 2)
        pending.push_back({Pending::Kind::surge, "the replicas have yet to sync again when the run ends"});
    const Bytes room = state_.settings.repl_backlog_size - backlog_;
    if (stream_seen_ == 0 || room < state_.keyspace.memory.used() / notable_parts) return;
    pending.push_back({Pending::Kind::surge, "the replication backlog is still filling when the run ends",
                       time_to_reach_s(stream_seen_ + room, stream_seen_, state_.clock.now())});
}

OutputLimit Replication::limit() const {
    OutputLimit limit = state_.settings.output_limits.replica;
    if (state_.version.shares_stream && limit.hard != 0) {
        limit.hard = std::max(limit.hard, state_.settings.repl_backlog_size);
    }
    return limit;
}

/// With a channel of its own for the data, a replica reads the stream on during a sync, up to the same limit.
Bytes Replication::room_on_replica() const {
    return state_.settings.rdb_channel ? state_.settings.output_limits.replica.hard : 0;
}

Bytes Replication::held() const {
    if (link_ == Link::cut_off || link_ == Link::awaiting_child) return 0;
    return gap_.held(link_ == Link::online ? OutputQueue::socket_bytes : room_on_replica(), limit());
}

Instant Replication::next_event() const {
    // The link's waits, and the times of its limits, are whole seconds.
    return is_settled() ? never : state_.clock.now() + std::chrono::seconds{1};
}

void Replication::follow(Duration elapsed, bool after_tick) {
    const Settings& settings = state_.settings;
    const Bytes written = state_.counters.stream_bytes - std::exchange(stream_seen_, state_.counters.stream_bytes);
    backlog_ += written;
    gap_.add(written);
    if (!settings.replicas_stalled) {
        heard_at_ = state_.clock.now();
        const double taken = to_seconds(elapsed) * static_cast<double>(settings.replica_rate);
        const Bytes most = std::llround(std::min(taken, 1e18));
        if (link_ == Link::online) gap_.read(settings.replica_rate == 0 ? gap_.bytes() : most, after_tick);
        advance_link();
    }

    const Bytes in_memory = held();
    publish(in_memory);
    const bool timed_out = state_.clock.now() - heard_at_ > std::chrono::seconds{settings.repl_timeout_s};
    if (link_ != Link::cut_off && (gap_.breaks(limit(), in_memory, state_) || timed_out)) cut_off();
}

void Replication::advance_link() {
    const Settings& settings = state_.settings;
    const Instant now = state_.clock.now();
    if (link_ == Link::cut_off && now >= until_) {
        const bool can_resume = has_data_ && gap_.bytes() <= settings.repl_backlog_size;
        link_ = can_resume ? Link::online : Link::awaiting_child;
        until_ = now + std::chrono::seconds{settings.diskless_sync ? settings.diskless_sync_delay_s : 0};
    } else if (link_ == Link::awaiting_child && child_.is_for(Child::Purpose::full_sync)) {
        link_ = Link::receiving;
        has_data_ = false;
        gap_.clear();
        ++state_.counters.full_syncs;
    } else if (link_ == Link::receiving && !child_.is_for(Child::Purpose::full_sync)) {
        // Loading the data takes about as long as saving it.
        link_ = Link::loading;
        until_ = now + child_.span();
    } else if (link_ == Link::loading && now >= until_) {
        link_ = Link::online;
        has_data_ = true;
        gap_.take(room_on_replica());
    }
}

void Replication::cut_off() {
    const Instant now = state_.clock.now();
    state_.counters.replica_cutoffs.note(now);
    if (child_.is_for(Child::Purpose::full_sync)) child_.kill();
    // What the kernel holds still arrives.
    gap_.take(OutputQueue::socket_bytes);
    link_ = Link::cut_off;
    until_ = now + reconnect_delay;
}

void Replication::publish(Bytes held) {
    const Bytes size = state_.settings.repl_backlog_size;
    const bool shared = state_.version.shares_stream;
    backlog_ = shared ? std::min(backlog_, size) : size;
    Memory& memory = state_.keyspace.memory;
    memory.set(Account::replication, backlog_);
    memory.set(Account::replica_buffers,
               shared ? std::max<Bytes>(0, held - backlog_) : held * state_.settings.replicas);
}

}  // namespace ttlsim
