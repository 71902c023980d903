#include "workload/preloaded_database.hpp"

namespace ttlsim {

void PreloadedDatabase::add(const KeyGroup& group) {
    groups_.push_back(&group);
    ends_.push_back(group.first_serial() + group.spec().described_keys());
}

/// A binary search without branches, since a shard's serials come in random order.
inline const KeyGroup& PreloadedDatabase::group_of(std::uint64_t serial) const {
    std::size_t first = 0;
    for (std::size_t count = ends_.size(); count > 1; count -= count / 2) {
        first += ends_[first + count / 2 - 1] <= serial ? count / 2 : 0;
    }
    return *groups_[first];
}

[[gnu::flatten]] void PreloadedDatabase::list(std::size_t shard, std::vector<PreloadedKey>& keys) const {
    keys.resize(placement_.most_in_a_shard());
    auto next = keys.begin();
    // A copy stays in registers; the compiler must assume that writing a key changes the member.
    const Placement placement = placement_;
    placement.list(shard, [&](std::uint64_t serial, Position position) {
        const KeyGroup& group = group_of(serial);
        if (group.is_swept(serial - group.first_serial(), position)) return;
        next->position = position;
        group.describe(serial - group.first_serial(), *next++);
    });
    keys.erase(next, keys.end());
}

std::optional<PreloadedKey> PreloadedDatabase::find(Position position) const {
    const std::optional<std::uint64_t> serial = placement_.serial_at(position);
    if (!serial) return std::nullopt;
    const KeyGroup& group = group_of(*serial);
    if (group.is_swept(*serial - group.first_serial(), position)) return std::nullopt;
    PreloadedKey key{.position = position};
    group.describe(*serial - group.first_serial(), key);
    return key;
}

void PreloadedDatabase::visit_one_in(std::int64_t one_in, const Visit& visit) const {
    const auto step = static_cast<std::uint64_t>(one_in);
    for (std::uint64_t serial = step - 1; serial < serials(); serial += step) {
        const KeyGroup& group = group_of(serial);
        PreloadedKey key{.position = placement_.position(serial)};
        if (group.is_swept(serial - group.first_serial(), key.position)) continue;
        group.describe(serial - group.first_serial(), key);
        visit(key, group.spec().loaded_apart);
    }
}

std::vector<bool> PreloadedDatabase::shards_with_ttls() const {
    // With this many keys a shard, next to no shard is without one.
    constexpr std::uint64_t dense = 8;
    const std::size_t shards = std::size_t{1} << shard_bits();
    std::vector<bool> marks(shards);
    for (const KeyGroup* group : groups_) {
        if (!group->starts_with_ttls()) continue;
        const std::uint64_t count = group->spec().described_keys();
        if (count >= dense * shards) {
            marks.assign(shards, true);
            break;
        }
        for (std::uint64_t index = 0; index < count; ++index) {
            marks[placement_.shard_of(group->first_serial() + index)] = true;
        }
    }
    return marks;
}

double PreloadedDatabase::turned_over() const {
    std::uint64_t keys = 0;
    for (const KeyGroup* group : groups_) keys += group->spec().dead_keys > 0U ? group->spec().described_keys() : 0;
    return static_cast<double>(keys) / static_cast<double>(serials());
}

void PreloadedDatabase::census(const Tally& tally) const {
    for (const KeyGroup* group : groups_) group->census(tally);
}

}  // namespace ttlsim
