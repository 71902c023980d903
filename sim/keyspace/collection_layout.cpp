#include "keyspace/collection_layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "keyspace/occupancy.hpp"

namespace ttlsim {
namespace {

constexpr Bytes pointer_bytes = 8;

double power_of_two_from(double least) {
    return static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(std::ceil(least))));
}

}  // namespace

Bytes CollectionLayout::list_spine(std::uint64_t nodes) const {
    constexpr Bytes header = 40;
    if (nodes == 1 && rules_.packs_short_lists) return 0;
    return block(header) + static_cast<Bytes>(nodes) * block(rules_.list_node);
}

Bytes CollectionLayout::table(ValueType type, std::uint64_t elements) const {
    const auto count = static_cast<double>(elements);
    const Buckets kind = type == ValueType::set ? rules_.sets : rules_.hashes_and_zsets;
    const double buckets = power_of_two_from(kind == Buckets::seven_slots ? count * 5 / 32 : std::max(count, 4.0));
    double bytes = 0;
    switch (kind) {
        case Buckets::chained:
            bytes = buckets * pointer_bytes + count * static_cast<double>(block(3 * pointer_bytes));
            break;
        case Buckets::chained_lean: {
            const double occupied = buckets * occupied_share(count / buckets);
            bytes = buckets * pointer_bytes + (count - occupied) * static_cast<double>(block(2 * pointer_bytes));
            break;
        }
        case Buckets::seven_slots: bytes = buckets * 64 * (1 + overflow_buckets(count / buckets)); break;
    }
    // The skiplist's head has all 32 levels.
    constexpr Bytes skiplist = 16 + 32 + 640;
    return block(rules_.table_header) + std::llround(bytes) + (type == ValueType::zset ? skiplist : 0);
}

Bytes CollectionLayout::zset_member(Bytes length) const {
    constexpr Bytes level = 16;
    const Bytes inside = rules_.embeds_zset_members ? 16 + sds_bytes(length) : 24;
    // A node has each further level with a chance of a quarter. The last term stands for the taller ones too.
    const Bytes node = (48 * block(inside + level) + 12 * block(inside + 2 * level) + 3 * block(inside + 3 * level) +
                        block(inside + 4 * level) + 32) /
                       64;
    return node + (rules_.embeds_zset_members ? 0 : set_member(length));
}

Bytes CollectionLayout::hash_field(Bytes field, Bytes value) const {
    if (rules_.hashes_and_zsets == Buckets::chained) return set_member(field) + set_member(value);
    constexpr Bytes longest_embedded = 128;
    constexpr Bytes embedded_overhead = 4;
    const Bytes together = sds_bytes(field) + embedded_overhead + value;
    return together <= longest_embedded ? block(together)
                                        : block(pointer_bytes + embedded_overhead + field) + set_member(value);
}

}  // namespace ttlsim
