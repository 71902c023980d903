#pragma once

#include <cstdint>
#include <limits>

#include "command/key.hpp"

namespace ttlsim {

/// Which of the server's two tables: the main one, or the expires table.
enum class KeySet : std::uint8_t { all_keys, ttl_keys };

/// The buckets of one table, as ranges of positions.
struct BucketGrid {
    Position origin = 0;
    Position width = 1;

    [[nodiscard]] Position bucket_start(Position position) const { return position - (position - origin) % width; }
};

/// A walk over the keys in [from, to) that ends early, with the bucket in which it meets its `wanted`th key.
/// Afterwards `to` is where it ended.
struct KeyWalk {
    static constexpr std::int64_t every_key = std::numeric_limits<std::int64_t>::max();

    KeySet among = KeySet::all_keys;
    Position from = 0;
    Position to = end_position;
    std::int64_t wanted = every_key;
    BucketGrid grid{};

    std::int64_t met = 0;
    std::int64_t erased = 0;
};

/// What a walk's visitor decides of a key.
enum class KeyFate : bool { keep, erase };

}  // namespace ttlsim
