#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/work_clock.hpp"
#include "keyspace/tables/table_arrays.hpp"
#include "memory/memory.hpp"

namespace ttlsim {

/// What all the tables of one server share.
struct TableContext {
    TableRules rules;
    Memory& memory;
    WorkClock& clock;

    Work key_cost{};     ///< of moving a key in a rehash
    Work bucket_cost{};  ///< of passing eight bytes of the old array
    bool forked = false;
    double turned_over = 0;        ///< of the keys that are being preloaded
    std::int64_t one_in = 1;       ///< a table of a sample stands for one so many times as large
    std::size_t slots_in_one = 1;  ///< and for so many slots of a cluster
    /// By shape: how far a key of a sample falls short of that weight. Empty in a whole run.
    std::vector<std::int32_t> lightness{};
};

/// One of the server's hash tables, as counters. A resize moves nothing here, but it takes the server's time and
/// memory, and may wait for a child or for room under maxmemory.
///
/// Operations only count. The count_ functions return true when it is time to settle() them, which is on the very key
/// that crosses a resize threshold, and otherwise often enough to keep memory smooth.
class TableModel {
public:
    /// The state after loading `keys`, with no rehash in progress.
    void preload(std::int64_t keys, TableContext& context);

    [[nodiscard]] bool count_insert() {
        ++size_;
        ++inserts_;
        return --settle_in_ <= 0;
    }

    [[nodiscard]] bool count_erases(std::int64_t keys) {
        size_ -= keys;
        erases_ += keys;
        return (settle_in_ -= keys) <= 0;
    }

    /// Rehash steps, which lookups, inserts and deletes take.
    [[nodiscard]] bool count_steps(std::int64_t steps) {
        if (!rehashing()) return false;
        steps_ += steps;
        return (settle_in_ -= steps) <= 0;
    }

    void settle(TableContext& context);

    /// Cron's check of the size.
    void resize_if_due(TableContext& context);
    /// Cron's rehashing. Returns the time that it took.
    Work rehash_for(Work budget, TableContext& context);
    /// Frees the arrays of an empty table.
    void release(TableContext& context);

    [[nodiscard]] std::int64_t size() const { return size_; }
    /// The buckets that hold its keys, which a change to one writes.
    [[nodiscard]] Bytes bucket_bytes_in_use(const TableContext& context) const;
    [[nodiscard]] bool rehashing() const { return arrays_.rehashing(); }
    [[nodiscard]] bool resize_due(const TableRules& rules) const;

    [[nodiscard]] std::int64_t all_buckets() const { return arrays_.old_buckets() + arrays_.buckets(); }
    [[nodiscard]] std::int64_t large_buckets() const { return std::max(arrays_.old_buckets(), arrays_.buckets()); }
    /// The steps of a whole SCAN, each of which covers one bucket of the small array and its images in the large.
    [[nodiscard]] std::int64_t small_buckets() const {
        return rehashing() ? std::min(arrays_.old_buckets(), arrays_.buckets()) : arrays_.buckets();
    }

    /// The expiry cycle skips a table that has fewer keys than this: one for a hundred buckets.
    [[nodiscard]] std::int64_t sparse_below() const { return (all_buckets() + 99) / 100; }

private:
    [[nodiscard]] Work rehash_cost(TableArrays::Stride stride, const TableContext& context) const;

    [[nodiscard]] bool is_frozen(const TableContext& context) const;

    void apply_counts(TableContext& context);

    void move(TableArrays::Stride stride, TableContext& context);
    void try_to_grow(TableContext& context);
    void try_to_shrink(TableContext& context);

    /// Updates the server's memory, and decides when to settle next.
    void publish(TableContext& context);

    std::int64_t size_ = 0;
    std::int64_t settle_in_ = 1;
    std::int64_t inserts_ = 0;
    std::int64_t erases_ = 0;
    std::int64_t steps_ = 0;
    TableArrays arrays_;
    Bytes bytes_ = 0;
};

}  // namespace ttlsim
