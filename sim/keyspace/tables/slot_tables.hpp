#pragma once

#include <vector>

#include "core/marks.hpp"
#include "keyspace/tables/table_model.hpp"

namespace ttlsim {

using Slot = std::size_t;

/// A database's main or expires tables: one for each slot of a cluster node, and otherwise just one. In a sample,
/// light keys fill a table only by their weight, so each change comes with the `lightness` of its keys.
class SlotTables {
public:
    /// A slot that has keys takes `slot_bytes` beside its table.
    SlotTables(std::size_t slots, Bytes slot_bytes, TableContext& context);

    void preload(Slot slot, std::int64_t keys, std::int64_t lightness = 0);

    void insert(Slot slot, std::int64_t lightness = 0) {
        ++size_;
        if (lightness != 0 && lighten(slot, lightness) != 0) return;
        if (tables_[slot].count_insert()) settle(slot);
    }

    void erase(Slot slot, std::int64_t keys, std::int64_t lightness = 0) {
        size_ -= keys;
        if (lightness != 0 && (keys += lighten(slot, -lightness)) == 0) return;
        if (tables_[slot].count_erases(keys)) settle(slot);
    }

    void step(Slot slot, std::int64_t steps) {
        if (rehashing_count_ != 0 && tables_[slot].count_steps(steps)) settle(slot);
    }

    /// Frees the arrays, once every key has gone.
    void release_all();

    /// Cron's look at the sizes of the next few tables, in so many ticks.
    void check_sizes(std::int64_t ticks = 1);
    /// Cron's rehashing. Returns the time that it took.
    Work rehash_for(Work budget);

    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] const TableRules& rules() const { return context_->rules; }
    [[nodiscard]] Bytes bucket_bytes_in_use() const;
    [[nodiscard]] bool rehashing() const { return rehashing_count_ != 0; }
    [[nodiscard]] const TableModel& operator[](Slot slot) const { return tables_[slot]; }
    /// The first slot with keys at or after `slot`, or Marks::none.
    [[nodiscard]] Slot next_with_keys(Slot slot) const { return with_keys_.next(slot); }

private:
    void settle(Slot slot);
    /// Returns by how many more whole keys the table is now short.
    std::int64_t lighten(Slot slot, std::int64_t lightness);

    /// Applies `change` to one table and keeps the marks true.
    template <typename Change>
    void update(Slot slot, Change change);

    TableContext* context_;
    Bytes slot_bytes_;
    std::int64_t size_ = 0;
    std::int64_t rehashing_count_ = 0;
    std::int64_t resize_due_count_ = 0;
    std::vector<TableModel> tables_;
    std::vector<std::int64_t> lightness_;  ///< of each one's keys; made on first use
    Marks with_keys_;
    Marks rehashing_;
    Marks resize_due_;
    Slot next_to_check_ = 0;
    Slot checks_due_ = 0;  ///< of the whole server's slots
};

}  // namespace ttlsim
