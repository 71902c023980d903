#pragma once

#include "keyspace/key_sampler.hpp"
#include "server/state.hpp"

namespace ttlsim {

/// One round of the expiry cycle: it looks at a few keys that have a TTL, and deletes the dead ones.
/// Each kind of Sampling chooses them in its own way.
class ExpirySampler {
public:
    struct Sample {
        std::int64_t keys = 0;
        std::int64_t expired = 0;
        bool ends_turn = false;  ///< the cycle leaves this database, whatever it found
        bool skipped_sparse = false;
    };

    ExpirySampler(ServerState& state, std::uint64_t seed) : state_(state), random_(seed, "server/expiry") {}

    /// Aims at `wanted` keys, which the database must have.
    Sample take(Database& database, std::int64_t wanted);

private:
    Sample by_random_draws(Database& database, std::int64_t wanted, Deadline cutoff);
    Sample by_bucket_index(Database& database, std::int64_t wanted, Deadline cutoff);
    Sample by_scan(Database& database, std::int64_t wanted, Deadline cutoff);

    /// A walk's visitor, which erases keys with a deadline up to `cutoff`, and lists them in `dead_`.
    auto expire_until(Deadline cutoff) {
        return [this, cutoff](const Record& record) {
            if (record.deadline() > cutoff) return KeyFate::keep;
            dead_.push_back(record);
            return KeyFate::erase;
        };
    }

    std::uint64_t& cursor_of(const Database& database);

    ServerState& state_;
    Random random_;
    KeySampler sampler_;
    std::vector<Record> dead_;
    std::vector<std::uint64_t> cursors_;  ///< by database: a position, or a bucket index
};

}  // namespace ttlsim
