#include "keyspace/dead/deadline_calendar.hpp"

#include <span>

namespace ttlsim {

[[gnu::flatten]] void DeadlineCalendar::file() {
    for (const auto& [label, amount] : std::span(unfiled_).first(unfiled_count_)) {
        if (const auto entry = entries_.find(label); entry == entries_.end()) {
            if (amount.keys != 0) open(label, amount);
        } else if ((entry.value() += amount).keys == 0) {
            entries_.erase(entry);
        }
    }
    unfiled_count_ = 0;
    earliest_unfiled_ = no_deadline;
}

[[gnu::noinline]] void DeadlineCalendar::open(Label label, KeysAndBytes amount) {
    // Renewed TTLs leave emptied entries in the heap, which must not outgrow the keys.
    constexpr std::size_t tolerated = 1024;
    if (order_.size() > 2 * entries_.size() + tolerated) {
        order_.clear();
        for (const auto& entry : entries_) order_.push_back(entry.first);
        std::ranges::make_heap(order_, std::greater{});
    }
    entries_.emplace(label, amount);
    order_.push_back(label);
    std::ranges::push_heap(order_, std::greater{});
}

DeadlineCalendar::Due DeadlineCalendar::pop() {
    if (earliest_unfiled_ <= earliest_filed()) {
        file();
        return {};
    }
    std::ranges::pop_heap(order_, std::greater{});
    const Label label = order_.back();
    order_.pop_back();
    Due due{static_cast<GroupId>(label), {}};
    if (const auto entry = entries_.find(label); entry != entries_.end()) {
        due.amount = entry->second;
        keys_ -= due.amount.keys;
        entries_.erase(entry);
    }
    return due;
}

}  // namespace ttlsim
