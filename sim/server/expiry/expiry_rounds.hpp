#pragma once

#include "keyspace/key_drawer.hpp"
#include "server/state.hpp"

namespace ttlsim {

/// The rounds of the expiry cycle: each looks at a few keys that have a TTL, and deletes the dead ones.
/// Each ExpiryOrder chooses them in its own way.
class ExpiryRounds {
public:
    /// Its keys are weighed.
    struct Round {
        std::int64_t keys = 0;
        std::int64_t expired = 0;
        bool ends_turn = false;  ///< the cycle leaves this database, whatever it found
        bool skipped_sparse = false;
    };

    ExpiryRounds(ServerState& state, std::uint64_t seed) : state_(state), random_(seed, "server/expiry") {}

    /// Aims at `wanted` keys, which the database must have.
    Round take(Database& database, std::int64_t wanted);

    /// The keys that it has looked at in this database.
    std::int64_t examined(const Database& database) { return progress_in(database).examined; }

    // A place is a point of the cursor's lap through a database, from 0 to 1. Random draws have no cursor.
    [[nodiscard]] bool has_cursor() const { return state_.version.expiry_order != ExpiryOrder::random_keys; }
    [[nodiscard]] double place_of(const Database& database, Position position) const;
    double cursor_place(const Database& database);
    void move_cursor(const Database& database, double place);

private:
    struct Progress {
        std::uint64_t cursor = 0;  ///< a position, or a bucket index
        std::int64_t examined = 0;
    };

    /// Counts keys without their weights, and pays for looking at them `weight` times.
    Round look_at(Database& database, std::int64_t wanted, Deadline cutoff, std::int64_t weight);
    Round by_random_draws(Database& database, std::int64_t wanted, Deadline cutoff, std::int64_t weight);
    Round by_bucket_index(Database& database, std::int64_t wanted, Deadline cutoff, std::int64_t weight);
    Round by_scan(Database& database, std::int64_t wanted, Deadline cutoff, std::int64_t weight);

    /// A walk's visitor, which erases keys with a deadline up to `cutoff`, and lists them in `dead_`.
    auto expire_until(Deadline cutoff, const Database& database) {
        return [this, cutoff, &database](const Record& record) {
            const std::int64_t lightness = database.lightness_of(record.shape());
            lightness_.keys += lightness;
            if (record.deadline() > cutoff) return KeyFate::keep;
            lightness_.expired += lightness;
            dead_.push_back(record);
            return KeyFate::erase;
        };
    }

    /// How many values the cursor takes in a lap, a power of two.
    [[nodiscard]] std::uint64_t lap_of(const Database& database) const;
    Progress& progress_in(const Database& database);

    ServerState& state_;
    Random random_;
    KeyDrawer drawer_;
    std::vector<Record> dead_;

    Round lightness_;                 ///< by how much the keys of this round fall short of the usual weight
    std::vector<Progress> progress_;  ///< by database
};

}  // namespace ttlsim
