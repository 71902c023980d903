#include "server/eviction.hpp"

#include <algorithm>
#include <utility>

#include "server/access.hpp"

namespace ttlsim {

bool Eviction::make_room() {
    const Memory& memory = state_.keyspace.memory;
    unfinished_ = false;
    if (state_.settings.policy.ranking == Ranking::none) return !memory.over_limit();

    const Instant start = state_.clock.now();
    const bool is_one_pause = state_.one_in != 1 && state_.timers.eviction == Duration::max() && has_lost_room();
    const bool has_room = evict(start);
    if (is_one_pause) state_.counters.note_pause(state_.clock.now() - start);
    return has_room;
}

/// A command of a sample adds what many do, and makes room for them all. But if the room for keys has shrunk by a
/// notable part, that is no command's: without a time limit, the whole server makes it up in one pause too.
bool Eviction::has_lost_room() {
    constexpr Bytes parts = 50;
    const Memory& memory = state_.keyspace.memory;
    const Bytes room = memory.limit - memory.used() + memory.of(Account::keys);
    const Bytes notable = memory.used() / parts;
    return std::exchange(room_for_keys_, room) - notable > room && memory.over_limit(-notable);
}

bool Eviction::evict(Instant start) {
    constexpr int victims_between_time_checks = 16;
    const Memory& memory = state_.keyspace.memory;
    const Ranking ranking = state_.settings.policy.ranking;
    for (std::int64_t victims = 1; memory.over_limit(); ++victims) {
        const std::optional<Victim> victim = ranking == Ranking::random ? choose_at_random() : choose_from_pool();
        if (!victim) return await_background_frees(start);
        state_.read_clock();
        state_.remove(*victim->database, victim->key, Cause::eviction);
        if (victims % victims_between_time_checks != 0) continue;
        state_.finish_frees(state_.clock.now());
        if (state_.clock.now() - start > state_.timers.eviction) {
            unfinished_ = true;
            break;
        }
    }
    return true;
}

/// With nothing left to evict, the server spends the rest of its time waiting for the background thread.
bool Eviction::await_background_frees(Instant start) {
    while (state_.keyspace.memory.over_limit()) {
        const Instant next = state_.next_background_free();
        if (next == never || next - start > state_.timers.eviction) return false;
        state_.clock.sleep_until(next);
        state_.finish_frees(next);
    }
    return true;
}

KeySet Eviction::among() const {
    const EvictionPolicy& policy = state_.settings.policy;
    const bool ttl_only = policy.volatile_only || (policy.volatile_first && state_.keyspace.keys_with_ttl() != 0);
    return ttl_only ? KeySet::ttl_keys : KeySet::all_keys;
}

bool Eviction::has_candidates() const {
    const EvictionPolicy& policy = state_.settings.policy;
    return policy.ranking != Ranking::none &&
           (policy.volatile_only ? state_.keyspace.keys_with_ttl() : state_.keyspace.size()) != 0;
}

std::uint64_t Eviction::score(KeyRef key) const {
    switch (state_.settings.policy.ranking) {
        case Ranking::ttl: return static_cast<std::uint64_t>((no_deadline - key.record().deadline()).count());
        case Ranking::lfu: return 255 - decayed_frequency(key.stamp(), state_.lru_second, state_.settings);
        default: return idle_seconds(key.stamp(), state_.lru_second);
    }
}

std::optional<Eviction::Victim> Eviction::choose_at_random() {
    const std::span<Database* const> databases = state_.keyspace.databases();
    for (std::size_t tried = 0; tried < databases.size(); ++tried) {
        Database& database = *databases[++random_turn_ % databases.size()];
        if (database.size(among()) == 0) continue;
        state_.clock.spend(state_.unit_costs.evict_sample, state_.one_in);
        return Victim{&database, drawer_.draw(database, among(), random_)};
    }
    return std::nullopt;
}

[[gnu::flatten]] std::optional<Eviction::Victim> Eviction::choose_from_pool() {
    const KeySet candidates = among();
    while (true) {
        std::int64_t offered = 0;
        for (Database* database : state_.keyspace.databases()) {
            const auto draws = std::min<std::int64_t>(state_.settings.maxmemory_samples, database->size(candidates));
            for (std::int64_t drawn = 0; drawn < draws; ++drawn) {
                const KeyRef key = drawer_.draw(*database, candidates, random_, draws);
                offer({score(key), key.record().position(), database});
            }
            offered += draws;
        }
        if (offered == 0) return std::nullopt;
        state_.clock.spend(offered * state_.unit_costs.evict_sample, state_.one_in);

        while (pooled_ != 0) {
            const Candidate& best = pool_[--pooled_];
            const KeyRef key = best.database->find(best.position);
            if (key && (candidates == KeySet::all_keys || key.record().has_ttl())) return Victim{best.database, key};
        }
    }
}

/// Of equal scores, the one that was pooled first goes first.
void Eviction::offer(Candidate candidate) {
    std::size_t place = 0;
    if (pooled_ < pool_.size()) {
        for (place = pooled_++; place > 0 && pool_[place - 1].score >= candidate.score; --place) {
            pool_[place] = pool_[place - 1];
        }
    } else if (candidate.score > pool_.front().score) {
        for (; place + 1 < pooled_ && pool_[place + 1].score < candidate.score; ++place)
            pool_[place] = pool_[place + 1];
    } else {
        return;
    }
    pool_[place] = candidate;
}

}  // namespace ttlsim
