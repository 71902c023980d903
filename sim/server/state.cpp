#include "server/state.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

KeyspaceOptions keyspace_options(const Settings& settings, const ServerSetup& setup) {
    const Version& version = *settings.version;
    const bool table_per_slot = settings.cluster_enabled && version.table_per_slot;
    KeyspaceOptions options{.layout = version.layout,
                            .allocator = settings.allocator,
                            .tables = version.tables,
                            .extra_bytes_per_key = settings.cluster_enabled ? version.cluster_bytes_per_key : 0,
                            .slots = table_per_slot ? static_cast<std::size_t>(settings.cluster_slots) : 1,
                            .store = setup.store,
                            .groups = setup.groups,
                            .horizon = setup.horizon};
    if (settings.replicas > 0) options.replica_lag = std::chrono::round<Millis>(settings.replica_lag);
    return options;
}

}  // namespace

ServerState::ServerState(const Settings& initial, const ServerSetup& setup)
    : version(*initial.version),
      settings(initial),
      keyspace(keyspace_options(initial, setup), setup.shapes, setup.preloads, clock),
      costs(setup.machine, initial, 0),
      timers(initial, initial.hz),
      machine_(setup.machine),
      propagates_(initial.appendonly || initial.replicas > 0) {
    counters.groups.resize(setup.groups);
    keyspace.memory.add(Account::server, version.empty_bytes + (initial.cluster_enabled ? version.cluster_bytes : 0));
    charge_settings(1);
    configure(initial);
}

/// Adds, or takes away, the memory that follows from the settings.
void ServerState::charge_settings(int sign) {
    keyspace.memory.add(Account::clients, sign * version.client_bytes * (settings.idle_clients + settings.replicas));
    if (settings.replicas > 0) keyspace.memory.add(Account::replication, sign * settings.repl_backlog_size);
}

void ServerState::configure(const Settings& changed) {
    charge_settings(-1);
    settings = changed;
    charge_settings(1);
    keyspace.memory.limit = settings.maxmemory != 0 ? settings.maxmemory : Memory::unlimited;
    set_hz(timers.hz);
    note_memory();
    reprice();
}

void ServerState::reprice() {
    // Costs do not fall as keys leave: the survivors stay scattered over the same heap.
    most_keys_held_ = std::max(most_keys_held_, keyspace.size());
    reprice_above_ = most_keys_held_ + most_keys_held_ / 64;
    costs = OperationCosts(machine_, settings, static_cast<double>(most_keys_held_));
    keyspace.set_rehash_costs(costs.rehash_key, costs.rehash_bucket);
}

void ServerState::enter(Deadline millisecond) {
    now_ = millisecond;
    keyspace.ledger.advance(now_);
    keyspace.ledger.integrate(now_, keyspace.size());
    for (; !background_frees_.empty() && background_frees_.front().done <= now_; background_frees_.pop_front()) {
        keyspace.memory.add(Account::being_freed, -background_frees_.front().bytes);
    }
}

void ServerState::free_collection(Record record, bool lazily) {
    constexpr std::int64_t most_effort_freed_at_once = 64;
    const std::int64_t effort = keyspace.footprint(record.shape()).free_effort;
    const Work work = effort * costs.free_element;
    if (!lazily || effort <= most_effort_freed_at_once) {
        clock.spend(work);
        return;
    }
    const Instant starts =
        background_frees_.empty() ? clock.now() : std::max(clock.now(), background_frees_.back().done);
    const Bytes bytes = keyspace.bytes_of(record);
    background_frees_.push_back({starts + std::chrono::duration_cast<Duration>(work), bytes});
    keyspace.memory.add(Account::being_freed, bytes);
}

inline bool ServerState::frees_lazily(Cause cause) const {
    if (cause == Cause::del) return settings.lazyfree_user_del;
    return cause == Cause::unlink || (cause == Cause::eviction ? settings.lazyfree_eviction : settings.lazyfree_expire);
}

void ServerState::remove(Database& database, KeyRef key, Cause cause) {
    const Record record = key.record();
    remove({&record, 1}, cause);
    database.step(record.position(), RehashSteps::removal);
    database.erase(key);
}

[[gnu::flatten]] void ServerState::remove(std::span<const Record> records, Cause cause) {
    const bool evicted = cause == Cause::eviction;
    const bool reclaimed = evicted || cause == Cause::lazy_expiry || cause == Cause::active_expiry;
    const bool lazily = frees_lazily(cause);
    std::int64_t weight = 0;
    Bytes names = 0;
    // Neighbours that share a group and a deadline, as in a cliff, are counted together.
    for (auto next = records.begin(); next != records.end();) {
        const GroupId group = keyspace.footprint(next->shape()).group;
        const Deadline deadline = next->deadline();
        KeysAndBytes amount;
        do {
            const Footprint& footprint = keyspace.footprint(next->shape());
            amount += {1, keyspace.bytes_of(*next)};
            weight += footprint.removal_weight;
            names += footprint.name_wire_bytes;
            free_value(*next, lazily);
        } while (++next != records.end() && next->deadline() == deadline &&
                 keyspace.footprint(next->shape()).group == group);
        if (reclaimed) count_reclaimed(group, deadline, amount, cause);
        keyspace.count_out(group, deadline, amount);
    }
    const Work notify = evicted ? costs.notify_evicted : costs.notify_expired;
    const Work announce = costs.propagate + (reclaimed ? notify : Work{});
    clock.spend(costs.reclaim * weight / Footprint::usual_weight + announce * std::ssize(records));
    if (reclaimed && propagates_) {
        const std::string_view command = lazily ? "*2\r\n$6\r\nUNLINK\r\n" : "*2\r\n$3\r\nDEL\r\n";
        counters.propagated_bytes += std::ssize(command) * std::ssize(records) + names;
    }
}

inline void ServerState::count_reclaimed(GroupId group, Deadline deadline, KeysAndBytes amount, Cause cause) {
    const std::int64_t lag_ms = (now_ - deadline).count();
    GroupCounters& of_group = counters.groups[group];
    if (cause != Cause::eviction) {
        (cause == Cause::lazy_expiry ? counters.expired_lazy : counters.expired_active) += amount.keys;
        of_group.expired += amount.keys;
        counters.expiry_lag_ms.add(lag_ms, amount.keys);
    } else if (lag_ms >= 0) {
        counters.evicted_dead += amount.keys;
        of_group.evicted_dead += amount.keys;
        counters.eviction_lag_ms.add(lag_ms, amount.keys);
    } else {
        counters.evicted_live += amount.keys;
        of_group.evicted_live += amount.keys;
    }
}

void ServerState::count_miss() {
    if (now_ >= miss_second_ends_) {
        miss_second_ends_ = std::chrono::floor<std::chrono::seconds>(now_) + std::chrono::seconds{1};
        misses_this_second_ = 0;
    }
    ++counters.misses;
    counters.peak_misses_in_a_second = std::max(counters.peak_misses_in_a_second, ++misses_this_second_);
}

}  // namespace ttlsim
