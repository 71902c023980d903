#include "keyspace/store/key_store.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ttlsim {
namespace {

constexpr std::int64_t most_keys_a_shard = 8192;

void add_preloaded(Shard& shard, const PreloadedKey& key) {
    // Written before second 0, so that LRU never ties it with a key of the run.
    shard.insert({key.position, key.shape, key.deadline},
                 {~std::uint32_t{key.idle_s} & Stamp::second_mask, key.frequency});
}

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

[[gnu::noinline]] Record* KeyStore::fetch_preloaded(Position position) {
    const std::optional<PreloadedKey> key = preload_->find(position);
    if (!key) return nullptr;
    const std::size_t index = index_of(position);
    std::vector<Position>& fetched = fetched_[index];
    if (std::ranges::find(fetched, position) != fetched.end()) return nullptr;

    Shard& shard = shards_[index];
    if (fetched.size() < fetches_before_listing(shards_.size())) {
        fetched.push_back(position);
        if (!shard.has_room()) shard.fit(1);
        add_preloaded(shard, *key);
        ++stored_;
    } else {
        list_preloaded(index);
    }
    return shard.find(position);
}

[[gnu::flatten]] void KeyStore::list_preloaded(std::size_t index) {
    unlisted_[index] = false;
    preload_->list(index, listed_);
    Shard& shard = shards_[index];
    const Shard earlier = std::exchange(shard, Shard(position_bits - shard_shift_, options_));
    shard.fit(listed_.size() + earlier.size());
    for (const PreloadedKey& key : listed_) add_preloaded(shard, key);
    stored_ += std::ssize(listed_);

    if (const auto fetched = fetched_.find(index); fetched != fetched_.end()) {
        for (const Position position : fetched->second) shard.erase(shard.find(position));
        stored_ -= std::ssize(fetched->second);
        fetched_.erase(fetched);
    }
    earlier.for_each([&](Record record, Stamp stamp) { shard.insert(record, stamp); });
}

void KeyStore::peek(Position from, Position to, const std::function<void(Record)>& visit) const {
    const auto show = [&](Record record, Stamp /*stamp*/) {
        if (record.has_ttl() && record.position() >= from && record.position() < to) visit(record);
    };
    std::vector<PreloadedKey> described;
    for (std::size_t index = with_ttls_.next(index_of(from)); index != Marks::none && start_of(index) < to;
         index = with_ttls_.next(index + 1)) {
        shards_[index].for_each(show);
        if (!unlisted_[index]) continue;
        preload_->list(index, described);
        const auto fetched = fetched_.find(index);
        for (const PreloadedKey& key : described) {
            if (fetched == fetched_.end() || std::ranges::count(fetched->second, key.position) == 0)
                show({key.position, key.shape, key.deadline}, {});
        }
    }
}

void KeyStore::split() {
    // Every split moves every key, so it goes far if the workload may bring many more.
    const int shard_bits = position_bits - shard_shift_;
    const int ample_bits = 64 - std::countl_zero(options_.most_keys / most_keys_a_shard);
    const int more_bits = std::clamp(ample_bits - shard_bits, 2, 6);
    for (std::size_t index = 0; index < shards_.size(); ++index) listed(index);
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
