#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ttlsim {

enum class Buckets : std::uint8_t {
    chained,       ///< 8 bytes; every key has an entry, which its layout counts
    chained_lean,  ///< 8 bytes; only a key that joins an occupied bucket needs a 16-byte node
    seven_slots,   ///< 64 bytes for seven keys, with overflow buckets
};

/// Rehash steps on the main and the expires table.
struct Steps {
    std::uint8_t main = 0;
    std::uint8_t expires = 0;
};

/// While there is a child, a table is left alone unless it is far from the right size. A load is a share of what fits.
struct ForkedRules {
    std::int64_t grows_at_load = 6;
    double shrinks_below_load = 0;
    std::int64_t rehashes_from_growth = 5;  ///< steps are taken only if the new array is this many times as large,
    std::int64_t rehashes_from_shrink = 5;  ///< or as small
};

/// How a server version sizes and rehashes its hash tables.
struct TableRules {
    Buckets buckets = Buckets::chained;
    bool grows_to_twice_the_keys = false;  ///< rather than to the next power of two
    bool resizes_eagerly = false;          ///< deletes start a shrink, at an eighth full, and cron starts growth too
    bool postpones_growth = false;         ///< that would cross maxmemory
    bool postpones_shrink = false;         ///< that would cross maxmemory
    bool steps_on_own_bucket = false;      ///< a lookup's rehash step moves the key's own bucket if it can
    bool skips_empty_buckets = true;       ///< a step passes up to ten, and a rehash ends once the old array is empty
    std::int64_t header_bytes = 64;        ///< a table's own struct, which matters with one for each cluster slot
    std::int64_t statistics_bytes = 0;     ///< more for each cluster slot that has keys
    double grow_key_cost = 1;              ///< of moving a key to a larger array, relative to the machine profile
    double shrink_key_cost = 1;            ///< and to a smaller one, which may not need to hash it again
    ForkedRules forked{};

    /// Cron's check of the sizes goes round all of a cluster's slots, whether the node owns them or not.
    std::size_t slots_in_cluster = 16384;
    std::size_t slots_checked_a_tick = 16;

    [[nodiscard]] bool has_seven_slots() const { return buckets == Buckets::seven_slots; }
    [[nodiscard]] std::int64_t bucket_bytes() const { return has_seven_slots() ? 64 : 8; }
    /// Of a chain's entry or node, or of an overflow bucket.
    [[nodiscard]] std::int64_t link_bytes() const {
        return has_seven_slots() ? 64 : buckets == Buckets::chained ? 24 : 16;
    }
    /// The keys that so many buckets take before they grow.
    [[nodiscard]] std::int64_t capacity(std::int64_t count) const { return count * (has_seven_slots() ? 7 : 1); }

    /// What a resize chooses.
    [[nodiscard]] std::int64_t buckets_for(std::int64_t keys) const {
        const std::int64_t least = has_seven_slots() ? (5 * keys + 31) / 32 : std::max<std::int64_t>(keys, 4);
        return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
    }

    /// The most keys at which so many buckets shrink, or -1.
    [[nodiscard]] std::int64_t shrinks_at(std::int64_t count) const {
        if (count <= buckets_for(0)) return -1;
        if (has_seven_slots()) return capacity(count) * 13 / 100;
        return resizes_eagerly ? count / 8 : (count - 1) / 10;
    }
};

}  // namespace ttlsim
