#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/histogram.hpp"
#include "core/time.hpp"
#include "core/units.hpp"

namespace ttlsim {

struct GroupCounters {
    std::int64_t expired = 0;
    std::int64_t expired_fields = 0;
    std::int64_t evicted_dead = 0;
    std::int64_t evicted_live = 0;
};

struct Incidents {
    std::int64_t count = 0;
    std::optional<Instant> first;

    void note(Instant at) {
        ++count;
        if (!first) first = at;
    }
};

/// What a server has done so far.
struct Counters {
    std::int64_t commands = 0;
    std::int64_t hits = 0;
    std::int64_t misses = 0;
    std::int64_t peak_misses_in_a_second = 0;
    std::int64_t refused_writes = 0;

    std::int64_t expired_lazy = 0;
    std::int64_t expired_active = 0;
    std::int64_t expired_fields = 0;
    std::int64_t evicted_dead = 0;
    std::int64_t evicted_live = 0;
    std::optional<Instant> first_eviction;

    Duration expiry_time{};
    std::int64_t capped_cycles = 0;
    Duration longest_pause{};
    Bytes peak_used_memory = 0;
    Bytes propagated_bytes = 0;  ///< of DEL and UNLINK for reclaimed keys, in one stream
    Bytes stream_bytes = 0;      ///< of all that a replica or the AOF would get
    std::int64_t changes = 0;    ///< as save points count them
    Bytes expired_name_bytes = 0;

    std::int64_t forks = 0;
    Duration longest_fork{};
    Duration defrag_time{};
    Incidents replica_cutoffs;
    std::int64_t full_syncs = 0;
    Incidents subscriber_cutoffs;
    std::int64_t lost_events = 0;  ///< by each subscriber

    std::vector<GroupCounters> groups;
    Histogram expiry_lag_ms;    ///< from the deadline until the key expired
    Histogram eviction_lag_ms;  ///< from the deadline until the dead key was evicted

    /// How long dead keys waited after a slow cycle that...
    Duration waited_for_budget{};      ///< ran out of time
    Duration waited_for_dead_share{};  ///< found too few of them
    Duration waited_for_table{};       ///< skipped a sparse table
    Duration waited_for_fields{};      ///< left only dead fields

    /// Rises with all that is served or removed, but for keys that the cycle finds dead.
    [[nodiscard]] std::int64_t disturbances() const { return commands + expired_fields + evicted(); }
    [[nodiscard]] std::int64_t expired() const { return expired_lazy + expired_active; }
    [[nodiscard]] std::int64_t evicted() const { return evicted_dead + evicted_live; }
};

}  // namespace ttlsim
