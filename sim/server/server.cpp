#include "server/server.hpp"

#include <algorithm>
#include <utility>

namespace ttlsim {

void Refusals::end(Instant at) {
    time += at - *since;
    ended.add(*since, at);
    since.reset();
}

Server::Server(const Settings& settings, const ServerSetup& setup)
    : state_(settings, setup),
      eviction_(state_, setup.seed),
      expiry_(state_, setup.seed),
      cron_(state_, expiry_),
      commands_(state_, eviction_, setup.seed),
      process_(state_, setup.machine),
      idle_stretch_(state_, expiry_.rounds()),
      growth_(state_) {
    // The server was running before the run began, so its timers have any phase.
    Random random(setup.seed, "server/timers");
    const auto first_time = [&] {
        return run_start + from_seconds(random.fraction() * to_seconds(state_.timers.tick));
    };
    next_tick_ = first_time();
    if (state_.version.client_timer) next_client_upkeep_ = first_time();
    plan_sleep(run_start);
    pause_ends();
}

ConnectionId Server::connect() {
    state_.keyspace.memory.add(Account::clients, state_.fixed(state_.version.client_bytes));
    state_.note_memory();
    connections_.emplace_back();
    return static_cast<ConnectionId>(connections_.size() - 1);
}

std::span<const ConnectionId> Server::turn() {
    pause_start_ = now();
    state_.clock.spend(state_.costs.wakeup);
    read_connections();
    run_timers();

    const Instant before_fast_cycle = pause_start_;
    if (expiry_.wants_fast_cycle() && state_.settings.active_expire) {
        expiry_.run_fast_cycle();
        pause_ends();
    }
    plan_sleep(state_.version.fixes_sleep_early ? before_fast_cycle : pause_start_);
    return answered_;
}

inline void Server::read_connections() {
    constexpr std::size_t a_crowd = 32;
    if (readable_.size() >= a_crowd) [[unlikely]] {
        measure_waiting_requests();
    }
    answered_.clear();
    std::size_t still_readable = 0;
    for (const ConnectionId id : readable_) {
        Connection& connection = connections_[id];
        state_.clock.spend(state_.costs.socket);
        commands_.execute(connection.input,
                          std::span(connection.replies).last(connection.input.unread.requests().size()));
        pause_ends();
        if (connection.input.unread.requests().empty()) {
            answered_.push_back(id);
        } else {
            readable_[still_readable++] = id;
        }
    }
    readable_.resize(still_readable);
}

/// After a pause, every connection may have a request in the kernel's buffers.
void Server::measure_waiting_requests() {
    Bytes waiting = 0;
    for (const ConnectionId id : readable_) {
        waiting += std::min(commands_.unread_bytes(connections_[id].input), OutputQueue::socket_bytes);
    }
    // A sample has as many connections as the whole server.
    process_.note_waiting(state_.fixed(waiting));
}

inline void Server::run_timers() {
    if (eviction_.unfinished()) {
        eviction_.make_room();
        pause_ends();
    }
    if (process_.is_due(pause_start_)) [[unlikely]] {
        process_.do_what_is_due();
        pause_ends();
    }
    if (pause_start_ >= next_tick_) {
        const bool rehashed = cron_.tick(std::ssize(connections_) + state_.settings.idle_clients);
        process_.tick();
        growth_.look();
        pause_ends();
        // Missed ticks are not made up.
        next_tick_ = pause_start_ + state_.timers.tick;
        idle_stretch_.note_tick(rehashed, process_.idle_until() <= now());
    }
    if (pause_start_ >= next_client_upkeep_) next_client_upkeep_ = pause_start_ + state_.timers.tick;
}

void Server::skip_idle_ticks(Instant until) {
    const IdleStretch::Skipped skipped = idle_stretch_.skip(next_tick_, std::min(until, process_.idle_until()));
    if (skipped.ticks == 0) return;
    expiry_.count_quiet_cycles(skipped.ticks);
    for (Instant* timer : {&next_tick_, &next_client_upkeep_, &next_wake_}) {
        if (*timer != never) *timer += skipped.elapsed;
    }
}

inline void Server::plan_sleep(Instant from) {
    Duration timeout = std::max(Duration{}, std::min({next_tick_, next_client_upkeep_, process_.next_timer()}) - from);
    if (state_.version.rounds_sleep_up) timeout = Duration{round_up(timeout.count(), state_.timers.sleep_step.count())};
    next_wake_ = now() + (readable_.empty() && !eviction_.unfinished() ? timeout : Duration{});
}

inline void Server::pause_ends() {
    const Instant end = now();
    state_.counters.longest_pause = std::max(state_.counters.longest_pause, end - pause_start_);
    pause_start_ = end;
    state_.note_memory();
    const bool refusing = state_.keyspace.memory.over_limit() && !eviction_.has_candidates();
    if (refusing && !refusals_.since) refusals_.since = end;
    if (!refusing && refusals_.since) refusals_.end(end);
}

void Server::configure(const Settings& settings) {
    pause_start_ = now();
    const bool limit_changes = settings.maxmemory != state_.settings.maxmemory;
    state_.configure(settings);
    if (limit_changes && state_.keyspace.memory.over_limit()) {
        eviction_.start();
        next_wake_ = now();
    }
    idle_stretch_.end();
    pause_ends();
}

Reading Server::read(Instant instant) const {
    state_.check_accounts();
    const Keyspace& keyspace = state_.keyspace;
    Reading reading{.at = instant,
                    .clock = std::max(instant, now()),
                    .memory = state_.memory_at(std::max<Instant>(instant, millisecond_of(now()))),
                    .residence = process_.log(),
                    .refusals = refusals_,
                    .dead = keyspace.ledger.integrals()};
    keyspace.ledger.integrate(reading.dead, millisecond_of(instant), keyspace.size());
    process_.measure(reading.residence, reading.memory, reading.clock);
    if (refusals_.since) reading.refusals.end(std::max(instant, *refusals_.since));
    expiry_.report(reading.pending, instant);
    process_.report(reading.pending);
    return reading;
}

}  // namespace ttlsim
