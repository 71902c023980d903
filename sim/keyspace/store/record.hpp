#pragma once

#include <cstdint>

#include "command/key.hpp"

namespace ttlsim {

/// One key that is present.
class Record {
public:
    Record() = default;
    Record(Position position, ShapeId shape, Deadline deadline, bool spare_ttl_field = false)
        : position_(position),
          packed_((static_cast<std::uint64_t>(deadline.time_since_epoch().count()) << deadline_shift) |
                  (spare_ttl_field ? spare_bit : 0) | shape) {}

    [[nodiscard]] Position position() const { return position_; }
    [[nodiscard]] ShapeId shape() const { return static_cast<ShapeId>(packed_ & (spare_bit - 1)); }
    [[nodiscard]] Deadline deadline() const { return Deadline{Millis{packed_ >> deadline_shift}}; }
    [[nodiscard]] bool has_ttl() const { return deadline() != no_deadline; }
    /// PERSIST leaves the TTL field in an object that has one.
    [[nodiscard]] bool has_spare_ttl_field() const { return (packed_ & spare_bit) != 0; }

private:
    static constexpr std::uint64_t spare_bit = std::uint64_t{1} << shape_bits;
    static constexpr int deadline_shift = shape_bits + 1;
    static_assert(deadline_shift + deadline_bits == 64);

    // No initialisers: a shard allocates thousands of records, and reads only those it has written.
    Position position_;
    std::uint64_t packed_;
};

/// A key's last access, for the eviction policies that read it. The second wraps as the server's LRU clock does.
struct Stamp {
    static constexpr std::uint32_t second_mask = (1U << 24U) - 1;
    static constexpr std::uint32_t first_frequency = 5;

    std::uint32_t second : 24;
    std::uint32_t frequency : 8;

    static constexpr Stamp of_new_key(std::uint32_t at_second) { return {at_second & second_mask, first_frequency}; }
};

}  // namespace ttlsim
