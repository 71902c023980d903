#include "keyspace/key_store.hpp"

#include <bit>
#include <utility>

namespace ttlsim {
namespace {

constexpr std::int64_t most_keys_a_shard = 8192;

}  // namespace

KeyStore::KeyStore(const Preload* preload, StoreOptions options) : preload_(preload), options_(options) {
    cut_into_shards(preload != nullptr ? preload->shard_bits() : 0);
    if (preload == nullptr) return;
    const std::vector<bool> with_ttls = preload->shards_with_ttls();
    for (std::size_t index = 0; index < shards_.size(); ++index) {
        unlisted_[index] = true;
        with_keys_.set(index);
        with_ttls_.set(index, with_ttls[index]);
    }
}

void KeyStore::cut_into_shards(int shard_bits) {
    const std::size_t count = std::size_t{1} << shard_bits;
    shard_shift_ = position_bits - shard_bits;
    split_above_ = most_keys_a_shard << shard_bits;
    shards_.clear();
    shards_.reserve(count);
    for (std::size_t index = 0; index < count; ++index) shards_.emplace_back(shard_bits, options_);
    unlisted_.assign(count, false);
    with_keys_ = Marks(count);
    with_ttls_ = Marks(count);
}

[[gnu::flatten]] void KeyStore::list_preloaded(std::size_t index) {
    unlisted_[index] = false;
    preload_->list(index, listed_);
    Shard& shard = shards_[index];
    shard.fit(listed_.size());
    for (const PreloadedKey& key : listed_) {
        // Written before second 0, so that LRU never ties it with a key of the run.
        shard.insert({key.position, key.shape, key.deadline},
                     {~std::uint32_t{key.idle_s} & Stamp::second_mask, key.frequency});
    }
    stored_ += std::ssize(listed_);
}

void KeyStore::split() {
    // Every split moves every key, so it goes far if the workload may bring many more.
    const int shard_bits = position_bits - shard_shift_;
    const int ample_bits = 64 - std::countl_zero(options_.most_keys / most_keys_a_shard);
    const int more_bits = std::clamp(ample_bits - shard_bits, 2, 6);
    for (std::size_t index = 0; index < shards_.size(); ++index) touch(index);
    std::vector<Shard> parents = std::exchange(shards_, {});
    cut_into_shards(shard_bits + more_bits);

    std::size_t next_child = 0;
    for (Shard& parent : parents) {
        const std::size_t first_child = next_child;
        next_child += std::size_t{1} << more_bits;
        for (std::size_t child = first_child; child < next_child; ++child) {
            shards_[child].fit((parent.size() >> more_bits) + 1);
            with_keys_.set(child);
            with_ttls_.set(child, parent.may_have_ttls());
        }
        parent.for_each(
            [&](Record record, Stamp stamp) { shards_[index_of(record.position())].insert(record, stamp); });
        parent.fit(0);
    }
}

}  // namespace ttlsim
