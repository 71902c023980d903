#include "keyspace/store/shard.hpp"

#include "core/error.hpp"
#include "core/system.hpp"

namespace ttlsim {

namespace {

constexpr std::uint32_t most_blocks = 1U << 24U;

std::uint32_t blocks_for(std::uint64_t keys) {
    // With this many keys a block on average, one block in 5,000 overflows.
    constexpr std::uint64_t keys_per_block = 28;
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>((keys + keys_per_block - 1) / keys_per_block, most_blocks));
}

}  // namespace

Shard::Shard(int shard_bits, StoreOptions options)
    : ample_blocks_(blocks_for(options.most_keys >> shard_bits)),
      shift_(static_cast<std::uint8_t>(shard_bits + 1)),
      stamped_(options.stamped) {}

void Shard::fit(std::size_t keys) {
    rebuild(blocks_for(keys));
    tidy_at_ = static_cast<std::uint32_t>(keys / 4);
}

void Shard::grow() {
    invariant(block_count_ < most_blocks, "positions are spread");
    // Small steps spare memory, and large ones time. They are large only on the way to a size that may be needed.
    const std::uint32_t small_step = block_count_ + block_count_ * 3 / 10 + 1;
    rebuild(std::max(small_step, std::min(ample_blocks_, block_count_ * 4)));
    tidy_at_ = size_ / 4;
}

[[gnu::flatten]] void Shard::rebuild(std::uint32_t block_count) {
    Shard next(shift_ - 1, {.stamped = stamped_});
    next.ample_blocks_ = ample_blocks_;
    if (block_count != 0) {
        next.block_count_ = block_count;
        next.blocks_ = std::make_unique_for_overwrite<Block[]>(block_count);
        // Only a store of many shards outgrows the processor's cache of addresses.
        if (constexpr int many_shards = 64; (std::uint64_t{1} << (shift_ - 1)) >= many_shards)
            prefer_huge_pages(next.blocks_.get());
        if (stamped_) next.stamps_ = std::make_unique_for_overwrite<Stamp[]>(std::size_t{block_count} * Block::slots);
        next.ttl_blocks_ = Marks(block_count);
        for_each([&](Record record, Stamp stamp) { next.insert(record, stamp); });
    }
    *this = std::move(next);
}

}  // namespace ttlsim
