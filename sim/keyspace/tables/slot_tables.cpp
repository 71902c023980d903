#include "keyspace/tables/slot_tables.hpp"

namespace ttlsim {

SlotTables::SlotTables(std::size_t slots, Bytes slot_bytes, TableContext& context)
    : context_(&context),
      slot_bytes_(slot_bytes),
      tables_(slots),
      with_keys_(slots),
      rehashing_(slots),
      resize_due_(slots) {}

template <typename Change>
void SlotTables::update(Slot slot, Change change) {
    TableModel& table = tables_[slot];
    change(table);
    if (table.size() == 0 && tables_.size() > 1) table.release(*context_);

    // Returns the change in the number of marks.
    const auto mark = [slot](Marks& marks, bool member) {
        const int gained = static_cast<int>(member) - static_cast<int>(marks.contains(slot));
        marks.set(slot, member);
        return gained;
    };
    context_->memory.add(Account::tables, slot_bytes_ * mark(with_keys_, table.size() != 0));
    rehashing_count_ += mark(rehashing_, table.rehashing());
    resize_due_count_ += mark(resize_due_, table.resize_due(context_->rules));
}

void SlotTables::preload(Slot slot, std::int64_t keys, std::int64_t lightness) {
    if (keys == 0) return;
    size_ += keys;
    if (lightness != 0) keys -= lighten(slot, lightness);
    update(slot, [&](TableModel& table) { table.preload(keys, *context_); });
}

Bytes SlotTables::bucket_bytes_in_use() const {
    // The slots are alike, so a few tell.
    constexpr std::size_t most_looked_at = 32;
    const std::size_t looks = std::min(tables_.size(), most_looked_at);
    Bytes bytes = 0;
    for (std::size_t look = 0; look < looks; ++look) bytes += tables_[look].bucket_bytes_in_use(*context_);
    return bytes * std::ssize(tables_) / static_cast<Bytes>(looks);
}

void SlotTables::settle(Slot slot) {
    update(slot, [&](TableModel& table) { table.settle(*context_); });
}

std::int64_t SlotTables::lighten(Slot slot, std::int64_t lightness) {
    lightness_.resize(tables_.size());
    const std::int64_t before = lightness_[slot] / context_->one_in;
    return (lightness_[slot] += lightness) / context_->one_in - before;
}

void SlotTables::release_all() {
    for (Slot slot = 0; slot < tables_.size(); ++slot)
        update(slot, [&](TableModel& table) { table.release(*context_); });
}

void SlotTables::check_sizes(std::int64_t ticks) {
    const Slot merged = tables_.size() > 1 ? context_->slots_in_one : 1;
    checks_due_ += context_->rules.slots_checked_a_tick * static_cast<Slot>(ticks);
    const Slot slots_a_tick = checks_due_ / merged;
    checks_due_ %= merged;
    const Slot first = next_to_check_;
    if (tables_.size() > 1) next_to_check_ = (first + slots_a_tick) % context_->rules.slots_in_cluster;
    if (resize_due_count_ == 0) return;
    for (Slot slot = first; slot < std::min(first + slots_a_tick, tables_.size()); ++slot) {
        if (resize_due_.contains(slot)) update(slot, [&](TableModel& table) { table.resize_if_due(*context_); });
    }
}

Work SlotTables::rehash_for(Work budget) {
    Work spent{};
    for (Slot slot = 0; rehashing() && spent < budget; ++slot) {
        slot = rehashing_.next(slot);
        if (slot == Marks::none) break;
        update(slot, [&](TableModel& table) { spent += table.rehash_for(budget - spent, *context_); });
    }
    return spent;
}

}  // namespace ttlsim
