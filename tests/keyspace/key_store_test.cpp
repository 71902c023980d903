#include "keyspace/store/key_store.hpp"

#include <map>
#include <set>

#include "core/random.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

using Reference = std::map<Position, Deadline>;

/// What a walk should meet, and where it should end, by walking an ordered map.
std::set<Position> walk_of(const Reference& keys, KeyWalk& walk) {
    std::set<Position> met;
    for (auto key = keys.lower_bound(walk.from); key != keys.end() && key->first < walk.to; ++key) {
        if (walk.among == KeySet::ttl_keys && key->second == no_deadline) continue;
        met.insert(key->first);
        if (std::ssize(met) == walk.wanted) {
            walk.to = std::min(walk.to, walk.grid.bucket_start(key->first) + walk.grid.width);
        }
    }
    return met;
}

void check_random_walk(KeyStore& store, Reference& reference, Random& random) {
    const BucketGrid grid{0, end_position >> (4 + random.below(30))};
    const Position from = grid.bucket_start(random.bits() >> 1U);
    KeyWalk walk{random.below(2) == 0 ? KeySet::all_keys : KeySet::ttl_keys, from,
                 std::min(end_position, from + 1 + (random.bits() >> (2 + random.below(12)))),
                 static_cast<std::int64_t>(1 + random.below(60)), grid};
    KeyWalk expected = walk;
    const std::set<Position> should_meet = walk_of(reference, expected);

    std::set<Position> met;
    store.walk(walk, [&](const Record& record) {
        met.insert(record.position());
        if (record.position() % 3 != 0) return KeyFate::keep;
        reference.erase(record.position());
        return KeyFate::erase;
    });
    REQUIRE(met == should_meet);
    REQUIRE(walk.to == expected.to);
    REQUIRE(walk.met == std::ssize(met));
}

TEST_CASE("the store agrees with an ordered map as it grows, splits and empties") {
    Random random(1, "test");
    KeyStore store(nullptr, {.stamped = true});
    Reference reference;
    const auto some_deadline = [&] {
        return random.below(3) == 0 ? no_deadline : Deadline{Millis{random.below(1000)}};
    };

    for (int step = 0; step < 50'000; ++step) {
        const Position position = scramble(random.below(60'000)) >> 1U;
        const KeyRef key = store.find(position);
        const auto known = reference.find(position);
        if (static_cast<bool>(key) != (known != reference.end())) FAIL("presence differs at step " << step);
        if (!key) {
            store.insert({position, 0, reference[position] = some_deadline()},
                         Stamp::of_new_key(static_cast<std::uint32_t>(position % 1000)));
        } else if (key.record().deadline() != known->second || key.stamp().second != position % 1000) {
            FAIL("a record changed by step " << step);
        } else if (random.below(2) == 0) {
            store.replace(key, {position, 0, known->second = some_deadline()});
        } else {
            store.erase(key);
            reference.erase(known);
        }
        if (step % 100 == 0) check_random_walk(store, reference, random);
    }
    REQUIRE(reference.size() > 10'000);

    while (!reference.empty()) {
        const KeyRef key = store.find(reference.begin()->first);
        if (!key) FAIL("a key was lost while the store shrank");
        store.erase(key);
        reference.erase(reference.begin());
        if (reference.size() % 200 == 0) check_random_walk(store, reference, random);
    }
}

/// Thirty keys in each of 2,048 shards, which is enough shards for lookups to fetch keys one by one.
class ListedPreload final : public Preload {
public:
    ListedPreload() {
        for (std::uint64_t serial = 0; serial < 30 << 11; ++serial)
            keys[scramble(serial) >> 1U] = Deadline{Millis{serial % 1000}};
    }

    [[nodiscard]] DbIndex db() const override { return 0; }
    [[nodiscard]] int shard_bits() const override { return 11; }
    void list(std::size_t shard, std::vector<PreloadedKey>& listed) const override {
        ++shards_listed;
        listed.clear();
        for (auto key = keys.lower_bound(shard << 52U); key != keys.end() && key->first >> 52U == shard; ++key)
            listed.push_back({key->first, key->second});
    }
    [[nodiscard]] std::optional<PreloadedKey> find(Position position) const override {
        return keys.contains(position) ? std::optional(PreloadedKey{position, keys.at(position)}) : std::nullopt;
    }
    void visit_one_in(std::int64_t /*one_in*/, const Visit& /*visit*/) const override {}
    [[nodiscard]] std::vector<bool> shards_with_ttls() const override { return std::vector<bool>(1 << 11, true); }
    void census(const Tally& /*tally*/) const override {}

    Reference keys;
    mutable int shards_listed = 0;
};

TEST_CASE("changes to preloaded keys that were fetched singly outlast the listing of their shards") {
    const ListedPreload preload;
    KeyStore store(&preload, {});
    Reference reference = preload.keys;
    Random random(1, "test");
    for (int step = 0; step < 40'000; ++step) {
        if (step == 5'000) CHECK(preload.shards_listed == 0);
        const Position position = scramble(random.below(80'000)) >> 1U;
        const KeyRef key = store.find(position);
        if (static_cast<bool>(key) != reference.contains(position)) FAIL("presence differs at step " << step);
        if (!key) {
            store.insert({position, 0, reference[position] = no_deadline}, {});
        } else if (random.below(2) == 0) {
            store.replace(key, {position, 0, reference[position] = Deadline{Millis{5000}}});
        } else {
            store.erase(key);
            reference.erase(position);
        }
    }
    CHECK(preload.shards_listed > 0);
    Reference walked;
    KeyWalk whole;
    store.walk(whole, [&](const Record& record) {
        walked[record.position()] = record.deadline();
        return KeyFate::keep;
    });
    CHECK(whole.met == std::ssize(reference));
    CHECK((walked == reference));
}

TEST_CASE("a record holds the latest deadline and the last shape") {
    constexpr ShapeId last_shape = (1U << shape_bits) - 1;
    const Record record(end_position - 1, last_shape, latest_deadline, true);
    CHECK(record.shape() == last_shape);
    CHECK(record.deadline() == latest_deadline);
    CHECK(record.has_ttl());
    CHECK_FALSE(Record(0, last_shape, no_deadline).has_ttl());
}

}  // namespace
}  // namespace ttlsim
