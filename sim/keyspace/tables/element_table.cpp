#include "keyspace/tables/element_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "keyspace/tables/occupancy.hpp"

namespace ttlsim {
namespace {

/// A function of the load, read off a table, since every command asks.
template <double (*Function)(double)>
double tabulated(double load) {
    constexpr std::size_t steps = 32;
    static const auto values = [] {
        std::array<double, 16 * steps + 1> all{};
        for (std::size_t at = 0; at < all.size(); ++at) all[at] = Function(static_cast<double>(at) / steps);
        return all;
    }();
    const double place = std::min(load * steps, static_cast<double>(values.size() - 2));
    const auto below = static_cast<std::size_t>(place);
    return values[below] + (place - static_cast<double>(below)) * (values[below + 1] - values[below]);
}

Bytes link_bytes(const TableRules& rules) {
    return rules.buckets == Buckets::chained ? 24 : rules.buckets == Buckets::chained_lean ? 16 : 64;
}

}  // namespace

ElementTable::ElementTable(std::int64_t elements, const TableRules& rules)
    : size_(elements), buckets_(rules.buckets_for(elements)) {
    resize(buckets_);
    old_buckets_ = 0;
    old_elements_ = 0;
}

void ElementTable::insert(const TableRules& rules) {
    step(false, rules);
    if (old_buckets_ == 0 && size_ >= rules.capacity(buckets_)) resize(rules.buckets_for(size_ + 1));
    chained_ += tabulated<occupied_share>(static_cast<double>(size_++) / static_cast<double>(buckets_));
}

void ElementTable::erase(const TableRules& rules) {
    const double kept = 1 - 1 / static_cast<double>(size_--);
    chained_ *= kept;
    // A step on the element's own bucket has already taken it out of the old array.
    old_elements_ =
        std::min(rules.steps_on_own_bucket ? old_elements_ : old_elements_ * kept, static_cast<double>(size_));
    if (old_buckets_ == 0 && size_ > 0 && size_ <= rules.shrinks_at(buckets_)) resize(rules.buckets_for(size_));
}

void ElementTable::resize(std::int64_t buckets) {
    old_buckets_ = std::exchange(buckets_, buckets);
    old_buckets_left_ = static_cast<double>(old_buckets_);
    old_elements_ = static_cast<double>(size_);
    // Only a rehash frees the nodes of elements whose neighbours have left.
    const double load = old_elements_ / static_cast<double>(buckets_);
    chained_ = old_elements_ * tabulated<chained_share>(load * (1 - 1 / std::max(old_elements_, 1.0)));
}

void ElementTable::take_step(bool present, const TableRules& rules) {
    constexpr double most_buckets_a_step = 10;
    const double load = old_elements_ / old_buckets_left_;
    double moved = load;
    double passed = 1;
    if (rules.skips_empty_buckets) {
        // A step ends at the first occupied bucket, or gives up.
        const double occupied = std::max(tabulated<occupied_share>(load), 1e-9);
        passed = std::min(1 / occupied, most_buckets_a_step);
        moved = passed * load;
        if (rules.steps_on_own_bucket) {
            const double own = present ? old_elements_ / static_cast<double>(size_)
                                       : occupied * old_buckets_left_ / static_cast<double>(old_buckets_);
            moved = own * (present ? 1 + load : load / occupied) + (1 - own) * moved;
            passed *= 1 - own;
        }
    }
    old_elements_ = std::max(0.0, old_elements_ - moved);
    old_buckets_left_ -= passed;
    if (old_buckets_left_ < 0.5 || (rules.skips_empty_buckets && old_elements_ < 0.5)) {
        old_buckets_ = 0;
        old_elements_ = 0;
    }
}

double ElementTable::links(const TableRules& rules) const {
    const auto size = static_cast<double>(size_);
    if (rules.buckets == Buckets::chained) return size;
    if (rules.buckets == Buckets::chained_lean) return chained_;
    const auto overflow = [](double elements, double buckets) {
        // A table of one bucket grows before it overflows.
        return buckets > 1 ? buckets * tabulated<overflow_buckets>(elements / buckets) : 0;
    };
    return overflow(size - old_elements_, static_cast<double>(buckets_)) +
           (old_buckets_ != 0 ? overflow(old_elements_, old_buckets_left_) : 0);
}

Bytes ElementTable::bytes(const TableRules& rules, Allocator allocator) const {
    const double linked = links(rules) * static_cast<double>(size_class(link_bytes(rules), allocator));
    return (buckets_ + old_buckets_) * rules.bucket_bytes() + std::llround(linked);
}

Allocations ElementTable::blocks(const TableRules& rules) const {
    Allocations all{{buckets_ * rules.bucket_bytes()}};
    if (const std::int64_t count = std::llround(links(rules)); count != 0) all.push_back({link_bytes(rules), count});
    if (old_buckets_ != 0) all.push_back({old_buckets_ * rules.bucket_bytes()});
    return all;
}

}  // namespace ttlsim
