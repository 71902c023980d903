#include "server/cron.hpp"

#include <algorithm>

namespace ttlsim {

bool Cron::tick(std::int64_t clients) {
    state_.read_clock();
    state_.follow_growth();
    state_.clock.spend(state_.unit_costs.tick, state_.timers.stretch);
    choose_hz(clients);
    expire();
    if (state_.keyspace.is_forked()) return false;
    for (Database* database : state_.keyspace.databases()) {
        database->tables(KeySet::all_keys).check_sizes(state_.timers.stretch);
        database->tables(KeySet::ttl_keys).check_sizes(state_.timers.stretch);
    }
    state_.note_memory();
    return state_.settings.active_rehashing && rehash();
}

void Cron::choose_hz(std::int64_t clients) {
    constexpr std::int64_t most_clients_a_tick = 200;
    constexpr int most_hz = 500;
    int hz = state_.settings.hz;
    while (state_.settings.dynamic_hz && hz < most_hz && clients >= (most_clients_a_tick + 1) * hz) {
        hz = std::min(2 * hz, most_hz);
    }
    if (hz != state_.timers.hz) state_.set_timers(hz, state_.timers.stretch);
}

void Cron::expire() {
    if (!state_.settings.active_expire) {
        waiting_for_ = nullptr;
        return;
    }
    Duration& cause = expiry_.run_slow_cycle();

    const Instant now = state_.clock.now();
    if (waiting_for_ != nullptr) *waiting_for_ += now - last_cycle_end_;
    last_cycle_end_ = now;
    waiting_for_ = &cause;
    const DeadAccount& total = state_.keyspace.ledger.total();
    if (total.dead.keys == 0) waiting_for_ = total.dead_fields != 0 ? &state_.counters.waited_for_fields : nullptr;
}

/// It stays with one database until that is done, and serves the main table before the expires table.
bool Cron::rehash() {
    const Work budget = state_.timers.rehash;
    const std::span<Database* const> databases = state_.keyspace.databases();
    Work spent{};
    bool rehashed = false;
    for (std::size_t left = databases.size(); left != 0; --left) {
        for (const KeySet among : {KeySet::all_keys, KeySet::ttl_keys}) {
            SlotTables& tables = databases[rehash_turn_]->tables(among);
            if (!tables.rehashing()) continue;
            rehashed = true;
            const Work work = tables.rehash_for(budget - spent);
            spent += work;
            state_.clock.feel(work / state_.timers.stretch - work / state_.one_in);
            if (spent >= budget || !state_.version.shares_rehash_budget) return true;
        }
        if (++rehash_turn_ == databases.size()) rehash_turn_ = 0;
    }
    return rehashed;
}

}  // namespace ttlsim
