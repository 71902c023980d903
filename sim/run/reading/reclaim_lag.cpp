#include "run/reading/reclaim_lag.hpp"

#include <bit>

namespace ttlsim {
namespace {

/// The ages of dead keys: of all in a small database, and of those in evenly spaced windows of a large one.
Histogram ages_of_dead_keys(const Keyspace& keyspace, Deadline end) {
    constexpr std::uint64_t windows = 128;
    constexpr std::uint64_t keys_looked_at = 250'000;
    Histogram ages_ms;
    for (const Database* database : keyspace.databases()) {
        const std::uint64_t one_in =
            std::bit_ceil(static_cast<std::uint64_t>(database->size(KeySet::ttl_keys)) / keys_looked_at);
        const Position step = one_in == 1 ? end_position : end_position / windows;
        for (Position from = 0; from < end_position; from += step) {
            database->store().peek(from, from + step / one_in, [&](Record record) {
                if (record.deadline() <= end)
                    ages_ms.add((end - record.deadline()).count(), static_cast<std::int64_t>(one_in));
            });
        }
    }
    return ages_ms;
}

}  // namespace

Figure reclaim_lag_s(const ServerState& state, Deadline end, double share) {
    Histogram lags_ms = state.counters.expiry_lag_ms;
    lags_ms.merge(state.counters.eviction_lag_ms);
    const bool some_are_left = state.keyspace.ledger.total().dead.keys != 0 && lags_ms.count() != 0;
    const auto lag_ms =
        some_are_left ? lags_ms.quantile(share, ages_of_dead_keys(state.keyspace, end)) : lags_ms.quantile(share);
    return lag_ms ? Figure(to_seconds(Millis{*lag_ms})) : Figure();
}

}  // namespace ttlsim
