#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "core/marks.hpp"
#include "core/prefetch.hpp"
#include "keyspace/store/block.hpp"
#include "keyspace/store/key_walk.hpp"

namespace ttlsim {

struct StoreOptions {
    bool stamped = false;         ///< whether keys carry a Stamp
    std::uint64_t most_keys = 0;  ///< a bound that the workload gives, or 0. It saves rebuilds, and reserves nothing.
};

/// The keys in one range of positions, a few thousand of them. The range is cut evenly into blocks. A key never
/// leaves its block; a full block makes the whole shard grow, so bunched keys cost memory but never time.
class alignas(64) Shard {
public:
    /// A shard holds the positions that share their top `shard_bits` bits.
    Shard(int shard_bits, StoreOptions options);

    [[nodiscard]] std::uint32_t size() const { return size_; }
    /// Lookups need room.
    [[nodiscard]] bool has_room() const { return block_count_ != 0; }
    /// Resizes to fit this many keys, or frees everything for none.
    void fit(std::size_t keys);

    /// Only in a stamped shard.
    [[nodiscard]] Stamp& stamp(const Record* record) const { return stamp(place_of(record)); }

    /// Null if the key is absent.
    [[nodiscard]] Record* find(Position position) const {
        const Home home = home_of(position);
        for (SlotMask slots = home.candidates(); slots != 0; slots = without_first(slots)) {
            Record& record = home.block->records[first_slot(slots)];
            if (record.position() == position) return &record;
        }
        return nullptr;
    }

    void list_block(Position position, Prefetches& lines) const { lines.add(home_of(position).block); }

    /// The key's record, or the slot that it would take. Reads the block, so prefetch that first.
    void list_record(Position position, Prefetches& lines) const {
        constexpr SlotMask past_the_slots = Block::all_slots + 1;
        const Home home = home_of(position);
        const SlotMask slots = home.candidates();
        // Without a branch, since whether a key is present is a toss-up.
        const SlotMask free_if_absent = ~home.block->used & (0 - SlotMask{slots == 0});
        const std::size_t slot = first_slot(slots | free_if_absent | past_the_slots);
        lines.add(home.block->records.data() + slot);
        if (stamped_) lines.add(stamps_.get() + index_of(home.block) * Block::slots + slot);
        // One key in ten shares its tag with another.
        const SlotMask second = without_first(slots);
        lines.add(home.block->records.data() + first_slot(second | past_the_slots), second != 0);
    }

    /// The first two records with a TTL that may lie from `from` to `last`, within the block of `from`.
    void list_records(Position from, Position last, Prefetches& lines) const {
        const Home home = home_of(from);
        const Home end = home_of(last);
        SlotMask slots = home.block->with_ttl & ~home.block->tagged_below(home.tag);
        slots &= end.block == home.block ? home.block->tagged_below(end.tag) | home.block->tagged(end.tag)
                                         : Block::all_slots;
        for (int record = 0; record < 2; ++record, slots = without_first(slots)) {
            lines.add(home.block->records.data() + first_slot(slots | (Block::all_slots + 1)), slots != 0);
        }
    }

    /// The key must be absent.
    void insert(Record record, Stamp stamp) {
        while (!try_insert(record, stamp)) grow();
    }

    /// With a record of the same position.
    void replace(Record* old, Record record) {
        if (old->has_ttl() != record.has_ttl()) note_ttl(place_of(old), record.has_ttl());
        *old = record;
    }

    void erase(const Record* record) {
        const Place place = place_of(record);
        erase(*place.block, SlotMask{1} << place.slot);
    }

    /// Gives memory back if most keys have left.
    void tidy() {
        if (size_ <= tidy_at_) [[unlikely]] {
            fit(size_);
        }
    }

    /// The part of `walk` that lies in this shard, whose range ends at `end`.
    template <typename Visit>
    void walk(KeyWalk& walk, Position from, Position end, Visit&& visit);

    /// False only once a walk has seen that none is left.
    [[nodiscard]] bool may_have_ttls() const { return ttl_blocks_.next(0) != Marks::none; }

    template <typename Visit>
    void for_each(Visit&& visit) const {
        for (Block& block : std::span(blocks_.get(), block_count_)) {
            for (SlotMask slots = block.used; slots != 0; slots = without_first(slots)) {
                const std::size_t slot = first_slot(slots);
                visit(block.records[slot], stamped_ ? stamp({&block, slot}) : Stamp{});
            }
        }
    }

private:
    struct Place {
        Block* block;
        std::size_t slot;
    };

    struct Home {
        Block* block;
        Block::Tag tag;

        [[nodiscard]] SlotMask candidates() const { return block->tagged(tag) & block->used; }
    };

    [[nodiscard]] std::size_t index_of(const Block* block) const {
        return static_cast<std::size_t>(block - blocks_.get());
    }

    /// Rises with the position.
    [[nodiscard]] Home home_of(Position position) const {
        const std::uint64_t scaled = ((position << shift_) >> 32U) * block_count_;
        return {blocks_.get() + (scaled >> 32U), static_cast<Block::Tag>((scaled >> 24U) ^ 0x80U)};
    }

    [[nodiscard]] Place place_of(const Record* record) const {
        Block* const block = home_of(record->position()).block;
        return {block, static_cast<std::size_t>(record - block->records.data())};
    }

    [[nodiscard]] Stamp& stamp(Place place) const { return stamps_[index_of(place.block) * Block::slots + place.slot]; }

    bool try_insert(Record record, Stamp first_stamp) {
        const Home home = home_of(record.position());
        Block& block = *home.block;
        if (block.used == Block::all_slots) [[unlikely]] {
            return false;
        }
        const Place place{&block, first_slot(~block.used)};
        block.used |= SlotMask{1} << place.slot;
        block.records[place.slot] = record;
        note_ttl(place, record.has_ttl());
        if (stamped_) stamp(place) = first_stamp;
        ++size_;
        block.tags[place.slot] = home.tag;
        return true;
    }

    void note_ttl(Place place, bool has_ttl) {
        SlotMask& with_ttl = place.block->with_ttl;
        if (with_ttl == 0 && has_ttl) ttl_blocks_.set(index_of(place.block));
        with_ttl = (with_ttl & ~(SlotMask{1} << place.slot)) | (SlotMask{has_ttl} << place.slot);
    }

    void erase(Block& block, SlotMask slots) {
        block.used &= ~slots;
        block.with_ttl &= ~slots;
        size_ -= static_cast<std::uint32_t>(std::popcount(slots));
    }

    void grow();
    void rebuild(std::uint32_t block_count);

    std::unique_ptr<Block[]> blocks_;
    std::unique_ptr<Stamp[]> stamps_;
    std::uint32_t block_count_ = 0;
    std::uint32_t size_ = 0;
    std::uint32_t tidy_at_ = 0;
    std::uint32_t ample_blocks_;  ///< enough for its share of the most keys
    std::uint8_t shift_;
    bool stamped_;
    Marks ttl_blocks_;  ///< every block with a TTL key; sweeps unmark the others
};

template <typename Visit>
void Shard::walk(KeyWalk& walk, Position from, Position end, Visit&& visit) {
    const bool ttl_only = walk.among == KeySet::ttl_keys;
    const auto next_block = [&](std::size_t block) { return ttl_only ? ttl_blocks_.next(block) : block; };
    const auto home_of_end = [&] { return walk.to < end ? home_of(walk.to) : Home{blocks_.get() + block_count_, 0}; };
    const Home first = home_of(from);
    Home last = home_of_end();

    for (std::size_t at = next_block(index_of(first.block)); at < block_count_; at = next_block(at + 1)) {
        Block& block = blocks_[at];
        if (&block > last.block) break;
        SlotMask slots = ttl_only ? block.with_ttl : block.used;
        if (slots == 0) {
            ttl_blocks_.set(at, false);
            continue;
        }
        if (&block == first.block) slots &= ~block.before(from, first.tag, slots);
        if (const std::int64_t missing = walk.wanted - walk.met; missing > 0 && missing <= std::popcount(slots)) {
            const Position completing = block.position_of_rank(slots, static_cast<int>(missing - 1));
            walk.to = std::min(walk.to, walk.grid.bucket_start(completing) + walk.grid.width);
            last = home_of_end();
        }
        if (&block == last.block) slots = block.before(walk.to, last.tag, slots);

        walk.met += std::popcount(slots);
        SlotMask erased = 0;
        for (; slots != 0; slots = without_first(slots)) {
            const std::size_t slot = first_slot(slots);
            erased |= SlotMask{visit(block.records[slot]) == KeyFate::erase} << slot;
        }
        walk.erased += std::popcount(erased);
        erase(block, erased);
    }
}

}  // namespace ttlsim
