#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <tsl/robin_map.h>

#include "command/key.hpp"

namespace ttlsim {

/// A number of keys and their memory.
struct KeysAndBytes {
    std::int64_t keys = 0;
    Bytes bytes = 0;

    KeysAndBytes& operator+=(KeysAndBytes other) {
        keys += other.keys;
        bytes += other.bytes;
        return *this;
    }
    KeysAndBytes operator-() const { return {-keys, -bytes}; }
};

/// A histogram of coming deadlines: what each group has due in each millisecond. It has at most one entry a key.
class DeadlineCalendar {
public:
    struct Due {
        GroupId group = 0;
        KeysAndBytes amount;
    };

    /// Takes away with a negative holding.
    void add(Deadline deadline, GroupId group, KeysAndBytes amount) {
        const Label label = (static_cast<Label>(deadline.time_since_epoch().count()) << group_bits) | group;
        keys_ += amount.keys;
        if (unfiled_count_ != 0 && unfiled_[unfiled_count_ - 1].label == label) {
            unfiled_[unfiled_count_ - 1].amount += amount;
            return;
        }
        unfiled_[unfiled_count_] = {label, amount};
        earliest_unfiled_ = std::min(earliest_unfiled_, deadline);
        if (++unfiled_count_ == unfiled_.size()) file();
    }

    [[nodiscard]] bool empty() const { return keys_ == 0; }

    /// No key is due before this.
    [[nodiscard]] Deadline earliest() const { return std::min(earliest_filed(), earliest_unfiled_); }

    /// Takes out one group's keys at earliest(), or else none: they may all have left.
    Due pop();

private:
    /// A deadline above a group.
    using Label = std::uint64_t;
    static constexpr int group_bits = 16;

    struct Spread {
        std::size_t operator()(Label label) const { return (label * 0x9e3779b97f4a7c15U) >> 28U; }
    };

    struct Change {
        Label label;
        KeysAndBytes amount;
    };

    [[nodiscard]] Deadline earliest_filed() const {
        return order_.empty() ? no_deadline : Deadline{Millis{order_.front() >> group_bits}};
    }

    void file();
    void open(Label label, KeysAndBytes amount);

    std::int64_t keys_ = 0;
    /// Changes wait here to be filed together, so that their cache misses overlap.
    std::array<Change, 128> unfiled_{};
    std::size_t unfiled_count_ = 0;
    Deadline earliest_unfiled_ = no_deadline;
    tsl::robin_map<Label, KeysAndBytes, Spread> entries_;
    std::vector<Label> order_;  ///< a heap of every entry, and of some that have emptied
};

}  // namespace ttlsim
