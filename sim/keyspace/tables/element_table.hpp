#pragma once

#include "keyspace/tables/table_arrays.hpp"
#include "memory/size_class.hpp"

namespace ttlsim {

/// The hash table inside one collection. No cron helps it: only commands on its key take rehash steps, so one that is
/// left alone keeps both of its arrays.
class ElementTable {
public:
    ElementTable() = default;
    /// Made to fit `elements`, as by a conversion or a load.
    ElementTable(std::int64_t elements, const TableRules& rules)
        : size_(elements), arrays_(elements, rules.buckets_for(elements)) {}

    /// The rehash step of a lookup.
    void step(const TableRules& rules) {
        if (arrays_.rehashing()) arrays_.move(arrays_.stride_of(1, size_, rules), size_, rules);
    }

    void insert(const TableRules& rules) {
        step(rules);
        if (size_ >= rules.capacity(arrays_.buckets())) resize_for(size_ + 1, rules);
        arrays_.count(1, 0, ++size_, rules);
    }

    void erase(const TableRules& rules) {
        step(rules);
        arrays_.count(0, 1, --size_, rules, true);
        if (size_ > 0 && size_ <= rules.shrinks_at(arrays_.buckets())) resize_for(size_, rules);
    }

    /// Its arrays, and its entries, chain nodes or overflow buckets.
    [[nodiscard]] Bytes bytes(const TableRules& rules, Allocator allocator) const {
        const double linked = links(rules) * static_cast<double>(size_class(rules.link_bytes(), allocator));
        return (arrays_.buckets() + arrays_.old_buckets()) * rules.bucket_bytes() + std::llround(linked);
    }

    [[nodiscard]] Allocations blocks(const TableRules& rules) const {
        Allocations all{{arrays_.buckets() * rules.bucket_bytes()}};
        if (const std::int64_t count = std::llround(links(rules)); count != 0)
            all.push_back({rules.link_bytes(), count});
        if (arrays_.rehashing()) all.push_back({arrays_.old_buckets() * rules.bucket_bytes()});
        return all;
    }

private:
    void resize_for(std::int64_t elements, const TableRules& rules) {
        if (!arrays_.rehashing()) arrays_.start_resize(rules.buckets_for(elements), size_);
    }

    /// A key's entry is part of its layout, but an element's is the table's.
    [[nodiscard]] double links(const TableRules& rules) const {
        return rules.buckets == Buckets::chained ? static_cast<double>(size_)
                                                 : arrays_.links(size_, rules, tabulated_overflow);
    }

    std::int64_t size_ = 0;
    TableArrays arrays_;
};

}  // namespace ttlsim
