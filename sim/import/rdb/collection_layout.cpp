#include "import/rdb/collection_layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "keyspace/occupancy.hpp"

namespace ttlsim {
namespace {

constexpr Bytes pointer = 8;

double power_of_two_from(double least) {
    return static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(std::ceil(least))));
}

}  // namespace

const CollectionLayout::Row& CollectionLayout::row_of(const Version& version) {
    using enum Buckets;
    static constexpr auto rows = std::to_array<Row>({
        {Family::redis, 0, 96, 32, false, chained, chained, false, 72, 78},
        {Family::redis, 700, 56, 40, false, chained, chained, false, 112, 78},
        {Family::redis, 702, 56, 40, true, chained_lean, chained, false, 112, 78},
        {Family::redis, 802, 56, 40, true, chained_lean, chained, false, 136, 216},
        {Family::redis, 806, 56, 40, true, chained_lean, chained_lean, true, 200, 216},
        {Family::valkey, 0, 56, 40, true, chained_lean, chained, false, 112, 78},
        {Family::valkey, 801, 80, 40, true, seven_slots, seven_slots, false, 120, 78},
        {Family::valkey, 901, 80, 40, true, seven_slots, seven_slots, true, 120, 78},
    });
    return *std::find_if(rows.rbegin(), rows.rend(), [&](const Row& row) {
        return row.family == version.family && row.release <= version.release;
    });
}

CollectionLayout::CollectionLayout(const Version& version, Allocator allocator)
    : row_(row_of(version)), allocator_(allocator) {}

Bytes CollectionLayout::list_spine(std::uint64_t nodes) const {
    constexpr Bytes header = 40;
    if (nodes == 1 && row_.packs_short_lists) return 0;
    return block(header) + static_cast<Bytes>(nodes) * block(row_.list_node);
}

Bytes CollectionLayout::table(ValueType type, std::uint64_t elements) const {
    const auto count = static_cast<double>(elements);
    const Buckets kind = type == ValueType::set ? row_.sets : row_.hashes_and_zsets;
    const double buckets = power_of_two_from(kind == Buckets::seven_slots ? count * 5 / 32 : std::max(count, 4.0));
    double bytes = 0;
    switch (kind) {
        case Buckets::chained: bytes = buckets * pointer + count * static_cast<double>(block(3 * pointer)); break;
        case Buckets::chained_lean: {
            const double occupied = buckets * occupied_share(count / buckets);
            bytes = buckets * pointer + (count - occupied) * static_cast<double>(block(2 * pointer));
            break;
        }
        case Buckets::seven_slots: bytes = buckets * 64 * (1 + overflow_buckets(count / buckets)); break;
    }
    // The skiplist's head has all 32 levels.
    constexpr Bytes skiplist = 16 + 32 + 640;
    return block(row_.table_header) + std::llround(bytes) + (type == ValueType::zset ? skiplist : 0);
}

Bytes CollectionLayout::zset_member(Bytes length) const {
    constexpr Bytes level = 16;
    const Bytes inside = row_.embeds_zset_members ? 16 + sds_bytes(length) : 24;
    // A node has each further level with a chance of a quarter. The last term stands for the taller ones too.
    const Bytes node = (48 * block(inside + level) + 12 * block(inside + 2 * level) + 3 * block(inside + 3 * level) +
                        block(inside + 4 * level) + 32) /
                       64;
    return node + (row_.embeds_zset_members ? 0 : set_member(length));
}

Bytes CollectionLayout::hash_field(Bytes field, Bytes value) const {
    if (row_.hashes_and_zsets == Buckets::chained) return set_member(field) + set_member(value);
    constexpr Bytes longest_embedded = 128;
    constexpr Bytes embedded_overhead = 4;
    const Bytes together = sds_bytes(field) + embedded_overhead + value;
    return together <= longest_embedded ? block(together)
                                        : block(pointer + embedded_overhead + field) + set_member(value);
}

}  // namespace ttlsim
