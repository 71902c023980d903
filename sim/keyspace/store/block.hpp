#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <simde/x86/sse2.h>

#include "keyspace/store/record.hpp"

namespace ttlsim {

/// A set of a block's slots.
using SlotMask = std::uint64_t;

constexpr std::size_t first_slot(SlotMask slots) {
    return static_cast<std::size_t>(std::countr_zero(slots));
}

constexpr SlotMask without_first(SlotMask slots) {
    return slots & (slots - 1);
}

/// Up to 48 records in any order, after one cache line that describes them. A tag is the next byte of a key's position
/// after the part that chose the block, so tags serve both to find a key and to order keys without reading them.
struct alignas(64) Block {
    static constexpr std::uint32_t slots = 48;
    static constexpr SlotMask all_slots = (SlotMask{1} << slots) - 1;

    using Tag = std::int8_t;

    std::array<Tag, slots> tags{};
    SlotMask used = 0;
    SlotMask with_ttl = 0;
    std::array<Record, slots> records;

    /// Of all slots, used or not.
    [[nodiscard]] SlotMask tagged(Tag tag) const {
        return compare(tag, [](simde__m128i row, simde__m128i wanted) { return simde_mm_cmpeq_epi8(row, wanted); });
    }

    [[nodiscard]] SlotMask tagged_below(Tag tag) const {
        return compare(tag, [](simde__m128i row, simde__m128i wanted) { return simde_mm_cmplt_epi8(row, wanted); });
    }

    /// Those of `among` that lie before `position`, which has `tag`.
    [[nodiscard]] SlotMask before(Position position, Tag tag, SlotMask among) const {
        SlotMask found = tagged_below(tag) & among;
        for (SlotMask tied = tagged(tag) & among; tied != 0; tied = without_first(tied)) {
            found |= SlotMask{records[first_slot(tied)].position() < position} << first_slot(tied);
        }
        return found;
    }

    /// The position of the key that has `rank` keys of `among` before it.
    [[nodiscard]] Position position_of_rank(SlotMask among, int rank) const {
        const Tag tag = tag_of_rank(among, rank);
        SlotMask tied = tagged(tag) & among;
        for (; without_first(tied) != 0; tied = without_first(tied)) {
            if (std::popcount(before(records[first_slot(tied)].position(), tag, among)) == rank) break;
        }
        return records[first_slot(tied)].position();
    }

private:
    [[nodiscard]] Tag tag_of_rank(SlotMask among, int rank) const {
        int tag = INT8_MIN;
        // A search in four ways rather than two, whose comparisons can overlap.
        for (int step = 64; step > 0; step /= 4) {
            const auto reached = [&](int steps) {
                return static_cast<int>(std::popcount(tagged_below(static_cast<Tag>(tag + steps * step)) & among) <=
                                        rank);
            };
            tag += step * (reached(1) + reached(2) + reached(3));
        }
        return static_cast<Tag>(tag);
    }

    template <typename Comparison>
    [[nodiscard]] SlotMask compare(Tag tag, Comparison comparison) const {
        const simde__m128i wanted = simde_mm_set1_epi8(tag);
        const auto row = [&](std::size_t first) {
            const simde__m128i matches =
                comparison(simde_mm_load_si128(reinterpret_cast<const simde__m128i*>(&tags[first])), wanted);
            return SlotMask{static_cast<std::uint32_t>(simde_mm_movemask_epi8(matches))} << first;
        };
        return row(0) | row(16) | row(32);
    }
};

}  // namespace ttlsim
