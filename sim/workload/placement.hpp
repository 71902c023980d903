#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "command/key.hpp"
#include "core/random.hpp"

namespace ttlsim {

/// Gives the serial numbers 0 to count - 1 positions that look random, in such a way that each shard can list the
/// serials in it.
///
/// The serials fill a table with a column for each shard. Two Feistel rounds shuffle that table, one along the columns
/// and one along the rows; a serial's new column is its shard, and undoing the rounds lists a column. The low bits of a
/// position, which no table tells apart, repeat those of the serial, so that keys chosen by those can be listed too.
class Placement {
public:
    /// With a count of 0 there is one shard, and any serial has a position.
    Placement(std::uint64_t count, Random random);

    [[nodiscard]] int shard_bits() const { return shard_bits_; }

    [[nodiscard]] Position position(std::uint64_t serial) const { return position_in(shard_of(serial), serial); }

    [[nodiscard]] std::uint64_t shard_of(std::uint64_t serial) const {
        if (shard_bits_ == 0) return 0;
        const std::uint64_t column = serial & column_mask_;
        const std::uint64_t row = wrap((serial >> shard_bits_) + row_shift(column));
        return (column + column_shift(row)) & column_mask_;
    }

    /// The serial that has this position, if one does.
    [[nodiscard]] std::optional<std::uint64_t> serial_at(Position wanted) const {
        for (std::uint64_t serial = (wanted & serial_bits) >> 1U; serial < count_; serial += serial_period) {
            if (position(serial) == wanted) return serial;
        }
        return std::nullopt;
    }

    /// Calls visit(serial, position) for each serial in the shard.
    template <typename Visit>
    void list(std::uint64_t shard, Visit&& visit) const {
        for (std::uint64_t row = 0; row < rows_; ++row) {
            const std::uint64_t column = (shard - column_shift(row)) & column_mask_;
            const std::uint64_t serial = (wrap(row + rows_ - row_shift(column)) << shard_bits_) | column;
            if (serial < count_) visit(serial, position_in(shard, serial));
        }
    }

    [[nodiscard]] std::size_t most_in_a_shard() const { return rows_; }

private:
    static constexpr std::uint64_t serial_period = std::uint64_t{1} << 26U;
    static constexpr Position serial_bits = (serial_period - 1) << 1U;

    [[nodiscard]] std::uint64_t wrap(std::uint64_t row) const { return row - (row >= rows_ ? rows_ : 0); }
    /// 32 bits for a Feistel round. Squaring is the cheapest step that is not linear.
    static std::uint64_t round_bits(std::uint64_t key, std::uint64_t input) {
        const std::uint64_t spread = key + input * golden_step;
        return (spread * std::rotl(spread, 32)) >> 32U;
    }
    [[nodiscard]] std::uint64_t column_shift(std::uint64_t row) const { return round_bits(column_key_, row); }
    [[nodiscard]] std::uint64_t row_shift(std::uint64_t column) const {
        return (round_bits(row_key_, column) * rows_) >> 32U;
    }
    [[nodiscard]] Position position_in(std::uint64_t shard, std::uint64_t serial) const {
        const Position random = scramble(position_key_ + serial) >> (shard_bits_ + 1);
        return (shard << (position_bits - shard_bits_)) | (random & ~serial_bits) | ((serial << 1U) & serial_bits);
    }

    std::uint64_t count_;
    int shard_bits_;
    std::uint64_t column_mask_;
    std::uint64_t rows_;
    std::uint64_t row_key_;
    std::uint64_t column_key_;
    std::uint64_t position_key_;
};

}  // namespace ttlsim
