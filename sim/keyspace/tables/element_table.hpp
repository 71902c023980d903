#pragma once

#include <cstdint>

#include "keyspace/tables/table_rules.hpp"
#include "memory/size_class.hpp"

namespace ttlsim {

/// The hash table inside one collection, as expected values. It resizes by the keyspace's rules, but no cron helps it:
/// only commands on its key take rehash steps, so one that is left alone keeps both of its arrays.
class ElementTable {
public:
    ElementTable() = default;
    /// Made to fit `elements`, as by a conversion or a load.
    ElementTable(std::int64_t elements, const TableRules& rules);

    /// The rehash step of a lookup, which may be for an element that is `present`.
    void step(bool present, const TableRules& rules) {
        if (old_buckets_ != 0) take_step(present, rules);
    }
    void insert(const TableRules& rules);
    /// After the step of its lookup.
    void erase(const TableRules& rules);

    /// Its arrays, and its entries, chain nodes or overflow buckets.
    [[nodiscard]] Bytes bytes(const TableRules& rules, Allocator allocator) const;
    [[nodiscard]] Allocations blocks(const TableRules& rules) const;

private:
    void take_step(bool present, const TableRules& rules);
    void resize(std::int64_t buckets);
    [[nodiscard]] double links(const TableRules& rules) const;

    std::int64_t size_ = 0;
    std::int64_t buckets_ = 0;
    std::int64_t old_buckets_ = 0;  ///< 0 unless it is rehashing
    double old_buckets_left_ = 0;
    double old_elements_ = 0;
    double chained_ = 0;  ///< elements that found their bucket occupied
};

}  // namespace ttlsim
