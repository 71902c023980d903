#pragma once

#include <array>
#include <optional>

#include "keyspace/key_drawer.hpp"
#include "server/state.hpp"

namespace ttlsim {

/// Eviction. For each victim it draws a few keys from every database into a pool of the sixteen best candidates so
/// far, and takes the best that still exists. It frees just the excess over maxmemory, and never asks whether dead
/// keys could go first: only volatile-ttl reads deadlines. From 6.2 a call has a time limit, past which the command
/// runs although memory is over the limit, and a timer goes on evicting. A value that is freed lazily counts until
/// the background thread is done with it, so lazy eviction takes more keys than the excess.
class Eviction {
public:
    Eviction(ServerState& state, std::uint64_t seed) : state_(state), random_(seed, "server/eviction") {}

    /// Evicts until memory is within the limit or time is up. False if it is over and nothing can be evicted.
    bool make_room();

    /// Has the timer evict, as CONFIG SET does after it has changed the limit.
    void start() { unfinished_ = true; }

    /// Whether the last call ran out of time.
    [[nodiscard]] bool unfinished() const { return unfinished_; }
    [[nodiscard]] bool has_candidates() const;

private:
    struct Candidate {
        std::uint64_t score;  ///< as it was when drawn; the highest goes first
        Position position;
        Database* database;
    };

    struct Victim {
        Database* database;
        KeyRef key;
    };

    [[nodiscard]] KeySet among() const;
    bool has_lost_room();
    bool evict(Instant start);
    bool await_background_frees(Instant start);
    [[nodiscard]] std::uint64_t score(KeyRef key) const;

    std::optional<Victim> choose_at_random();
    std::optional<Victim> choose_from_pool();
    void offer(Candidate candidate);

    ServerState& state_;
    Random random_;
    KeyDrawer drawer_;
    std::array<Candidate, 16> pool_{};  ///< by rising score
    std::size_t pooled_ = 0;
    std::size_t random_turn_ = 0;
    bool unfinished_ = false;
    Bytes room_for_keys_ = Memory::unlimited;  ///< when it last had to evict
};

}  // namespace ttlsim
