#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/work_clock.hpp"
#include "keyspace/tables/table_rules.hpp"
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
};

/// One of the server's hash tables, as counters: array sizes, rehash progress, and the expected number of chain nodes
/// or overflow buckets, given that keys fall into buckets at random. A resize moves nothing here, but it takes the
/// server's time and memory.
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
    [[nodiscard]] Bytes bucket_bytes_in_use(const TableRules& rules) const;
    [[nodiscard]] bool rehashing() const { return old_.buckets != 0; }
    [[nodiscard]] bool resize_due(const TableRules& rules) const;

    [[nodiscard]] std::int64_t all_buckets() const { return old_.buckets + current_.buckets; }
    [[nodiscard]] std::int64_t large_buckets() const { return std::max(old_.buckets, current_.buckets); }
    /// The steps of a whole SCAN, each of which covers one bucket of the small array and its images in the large.
    [[nodiscard]] std::int64_t small_buckets() const {
        return rehashing() ? std::min(old_.buckets, current_.buckets) : current_.buckets;
    }

    /// The expiry cycle skips a table that has fewer keys than this: one for a hundred buckets.
    [[nodiscard]] std::int64_t sparse_below() const { return (all_buckets() + 99) / 100; }

private:
    struct Array {
        std::int64_t buckets = 0;
        double keys = 0;
        double nodes = 0;

        /// Takes out keys chosen at random.
        void remove(double count);
    };

    [[nodiscard]] double old_buckets_left() const { return static_cast<double>(old_.buckets) - passed_; }

    /// The new array's load where the rehash has not yet brought its keys, and where it has.
    [[nodiscard]] std::pair<double, double> loads(double keys) const;
    [[nodiscard]] Work rehash_cost(double keys, double buckets, const TableContext& context) const;

    [[nodiscard]] bool is_frozen(const TableContext& context) const;

    void apply_counts(TableContext& context);
    void take_steps(double steps, TableContext& context);
    void move(double keys, double buckets, TableContext& context);
    void try_to_grow(TableContext& context);
    void try_to_shrink(TableContext& context);
    void start_resize(std::int64_t buckets);
    /// Updates the server's memory, and decides when to settle next.
    void publish(TableContext& context);

    std::int64_t size_ = 0;
    std::int64_t settle_in_ = 1;
    std::int64_t inserts_ = 0;
    std::int64_t erases_ = 0;
    std::int64_t steps_ = 0;
    Array old_;  ///< has buckets only during a rehash
    Array current_;
    double keys_to_move_ = 0;  ///< when the rehash began
    double passed_ = 0;        ///< buckets of the old array that the rehash has passed
    double chain_length_ = 1;  ///< keys in an occupied bucket of the old array
    Bytes bytes_ = 0;
};

}  // namespace ttlsim
