#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "keyspace/tables/occupancy.hpp"
#include "keyspace/tables/table_rules.hpp"

namespace ttlsim {

/// The one or two arrays of a hash table, and the progress of its rehash, as expected values: keys fall into buckets at
/// random. The keyspace's tables and those inside collections both follow it. They count the keys, and pass that
/// `size`.
class TableArrays {
public:
    /// A part of the old array.
    struct Stride {
        double keys = 0;
        double buckets = 0;
    };

    TableArrays() = default;
    /// As just loaded.
    TableArrays(std::int64_t size, std::int64_t buckets, double turned_over = 0);

    /// These have brought the table to `size`. Keys that were `looked_up` one by one have just had a step each.
    void count(std::int64_t inserts, std::int64_t erases, std::int64_t size, const TableRules& rules,
               bool looked_up = false);

    void start_resize(std::int64_t buckets, std::int64_t size);
    /// What so many steps of commands move.
    [[nodiscard]] Stride stride_of(double steps, std::int64_t size, const TableRules& rules) const;
    void move(Stride stride, std::int64_t size, const TableRules& rules);

    [[nodiscard]] bool rehashing() const { return old_.buckets != 0; }
    [[nodiscard]] std::int64_t buckets() const { return current_.buckets; }
    [[nodiscard]] std::int64_t old_buckets() const { return old_.buckets; }
    [[nodiscard]] Stride left_to_move() const { return {old_.keys, static_cast<double>(old_.buckets) - passed_}; }

    /// Its chain nodes or overflow buckets, of rules.link_bytes() each. `overflow` gives overflow_buckets().
    [[nodiscard]] double links(std::int64_t size, const TableRules& rules, double (*overflow)(double)) const;

private:
    struct Array {
        std::int64_t buckets = 0;
        double keys = 0;
        double nodes = 0;

        /// Takes out keys chosen at random.
        void remove(double count);
    };

    /// The new array's load where the rehash has not yet brought its keys, and where it has.
    [[nodiscard]] std::pair<double, double> loads(double keys) const;

    Array old_;  ///< has buckets only during a rehash
    Array current_;
    double keys_to_move_ = 0;  ///< when the rehash began
    double passed_ = 0;        ///< buckets of the old array that the rehash has passed
    double chain_length_ = 1;  ///< keys in an occupied bucket of the old array
};

}  // namespace ttlsim
