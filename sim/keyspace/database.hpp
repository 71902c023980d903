#pragma once

#include "keyspace/store/key_store.hpp"
#include "keyspace/tables/slot_tables.hpp"

namespace ttlsim {

/// What one call with a SCAN cursor did.
struct ScanResult {
    Position cursor = 0;  ///< where to go on; 0 after a wrap
    std::int64_t met = 0;
    std::int64_t erased = 0;
    std::int64_t steps = 0;
    std::int64_t buckets = 0;  ///< more than the steps during a rehash
    bool skipped_sparse = false;
};

/// A call with a SCAN cursor. It ends at a wrap, after `steps` steps, or with the step that meets `wanted` keys.
struct Scan {
    KeySet among = KeySet::all_keys;
    Position cursor = 0;
    std::int64_t wanted = 0;
    std::int64_t steps = 0;
    bool skips_sparse = false;
};

/// Some preloaded keys, as their tables count them.
struct TableLoad {
    std::int64_t keys = 0, ttl_keys = 0;
    std::int64_t lightness = 0, ttl_lightness = 0;

    void add(std::int64_t count, std::int64_t lightness_of_one, bool have_ttls) {
        keys += count;
        lightness += count * lightness_of_one;
        ttl_keys += have_ttls ? count : 0;
        ttl_lightness += have_ttls ? count * lightness_of_one : 0;
    }
};

/// One database: its keys, and the server's tables over them, kept in step.
class Database {
public:
    Database(DbIndex index, std::size_t slots, const Preload* preload, StoreOptions options, TableContext& context);

    [[nodiscard]] DbIndex index() const { return index_; }
    [[nodiscard]] std::int64_t size(KeySet among) const { return tables(among).size(); }
    [[nodiscard]] const SlotTables& tables(KeySet among) const { return among == KeySet::all_keys ? main_ : expires_; }
    [[nodiscard]] SlotTables& tables(KeySet among) { return among == KeySet::all_keys ? main_ : expires_; }
    [[nodiscard]] const KeyStore& store() const { return store_; }

    [[nodiscard]] Slot slot_of(Position position) const {
        return slots_ == 1 ? 0 : std::min<Slot>(position / slot_width_, slots_ - 1);
    }

    /// How far a key of a sample falls short of the usual weight.
    [[nodiscard]] std::int64_t lightness_of(ShapeId shape) const { return lightness_.empty() ? 0 : lightness_[shape]; }

    KeyRef find(Position position) { return store_.find(position); }

    void preload(Slot slot, const TableLoad& load) {
        main_.preload(slot, load.keys, load.lightness);
        expires_.preload(slot, load.ttl_keys, load.ttl_lightness);
    }

    void insert(Record record, Stamp stamp) {
        store_.insert(record, stamp);
        count_in(record);
    }

    void replace(KeyRef key, Record record) {
        const Record old = key.record();
        store_.replace(key, record);
        if (lightness_of(old.shape()) != lightness_of(record.shape())) [[unlikely]] {
            count_out(old);
            return count_in(record);
        }
        const bool had_ttl = old.has_ttl();
        if (record.has_ttl() == had_ttl) return;
        if (had_ttl) {
            expires_.erase(slot_of(record.position()), 1, lightness_of(record.shape()));
        } else {
            expires_.insert(slot_of(record.position()), lightness_of(record.shape()));
        }
    }

    void erase(KeyRef key) {
        const Record record = key.record();
        store_.erase(key);
        count_out(record);
    }

    /// The rehash steps of one operation on the key at `position`.
    void step(Position position, Steps steps) {
        if (main_.rehashing() || expires_.rehashing()) step(slot_of(position), steps, 1);
    }

    /// A walk that may erase keys with a TTL, within one slot, taking `steps` for each. Or any walk that keeps all.
    template <typename Visit>
    void walk(KeyWalk& walk, Steps steps, Visit&& visit) {
        std::int64_t lightness = 0;
        store_.walk(walk, [&](const Record& record) {
            const KeyFate fate = visit(record);
            if (fate == KeyFate::erase) lightness += lightness_of(record.shape());
            return fate;
        });
        if (walk.erased == 0) return;
        const Slot slot = slot_of(walk.from);
        step(slot, steps, walk.erased);
        main_.erase(slot, walk.erased, lightness);
        expires_.erase(slot, walk.erased, lightness);
    }

    /// `visit` may erase keys with a TTL, as in walk().
    template <typename Visit>
    ScanResult scan(const Scan& scan, Steps steps, Visit&& visit);

private:
    [[nodiscard]] Position start_of(Slot slot) const { return slot < slots_ ? slot * slot_width_ : end_position; }

    void count_in(Record record) {
        const Slot slot = slot_of(record.position());
        main_.insert(slot, lightness_of(record.shape()));
        if (record.has_ttl()) expires_.insert(slot, lightness_of(record.shape()));
    }

    void count_out(Record record) {
        const Slot slot = slot_of(record.position());
        main_.erase(slot, 1, lightness_of(record.shape()));
        if (record.has_ttl()) expires_.erase(slot, 1, lightness_of(record.shape()));
    }

    void step(Slot slot, Steps steps, std::int64_t times) {
        main_.step(slot, steps.main * times);
        expires_.step(slot, steps.expires * times);
    }

    void count_preloaded_by_slot(const Preload& preload);

    DbIndex index_;
    std::size_t slots_;
    Position slot_width_;  ///< a multiple of every table size, so that buckets nest; the last slot takes the rest
    const std::vector<std::int32_t>& lightness_;
    KeyStore store_;
    SlotTables main_;
    SlotTables expires_;
};

template <typename Visit>
ScanResult Database::scan(const Scan& scan, Steps steps, Visit&& visit) {
    const SlotTables& scanned = tables(scan.among);
    ScanResult result{.cursor = scan.cursor};
    do {
        const Slot slot = slot_of(result.cursor);
        const TableModel& table = scanned[slot];
        const Position end = start_of(slot + 1);
        const std::int64_t before_sparse = scan.skips_sparse ? table.size() + 1 - table.sparse_below() : scan.wanted;
        if (table.size() == 0 || before_sparse <= 0) {
            result.skipped_sparse |= table.size() != 0;
            result.cursor = end;
            ++result.steps;
            ++result.buckets;
        } else {
            const int size_bits = std::countr_zero(static_cast<std::uint64_t>(table.small_buckets()));
            const std::int64_t buckets_a_step = table.all_buckets() >> size_bits;
            const BucketGrid grid{start_of(slot), slot_width_ >> size_bits};
            const Position from = grid.bucket_start(result.cursor);
            const auto most_steps = static_cast<Position>(std::min(scan.steps - result.steps, table.small_buckets()));
            const Position reach = most_steps * grid.width;
            KeyWalk part{scan.among, from, reach < end - from ? from + reach : end,
                         std::min(scan.wanted - result.met, before_sparse), grid};
            walk(part, steps, visit);

            const auto taken = static_cast<std::int64_t>((part.to - from + grid.width - 1) / grid.width);
            result.cursor = part.to;
            result.met += part.met;
            result.erased += part.erased;
            result.steps += taken;
            result.buckets += taken * buckets_a_step;
        }
        if (result.cursor == end) {
            const Slot next = scanned.next_with_keys(slot + 1);
            result.cursor = next == Marks::none ? 0 : start_of(next);
        }
    } while (result.cursor != 0 && result.met < scan.wanted && result.steps < scan.steps);
    return result;
}

}  // namespace ttlsim
