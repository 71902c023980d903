#include "keyspace/tables/table_arrays.hpp"

#include <cmath>

namespace ttlsim {

TableArrays::TableArrays(std::int64_t size, std::int64_t buckets, double turned_over)
    : current_{buckets, static_cast<double>(size)} {
    // A key that took another's place met a full table, and keeps its node when its neighbour goes.
    const double load = current_.keys / static_cast<double>(buckets);
    current_.nodes = current_.keys * std::lerp(chained_share(load), occupied_share(load), turned_over);
}

void TableArrays::Array::remove(double count) {
    const double kept = keys > count ? 1 - count / keys : 0;
    keys *= kept;
    nodes *= kept;
}

std::pair<double, double> TableArrays::loads(double keys) const {
    const auto buckets = static_cast<double>(current_.buckets);
    return {std::max(0.0, keys - keys_to_move_) / buckets, keys / buckets};
}

void TableArrays::count(std::int64_t inserts, std::int64_t erases, std::int64_t size, const TableRules& rules,
                        bool looked_up) {
    if (const auto added = static_cast<double>(inserts); inserts != 0) {
        if (current_.buckets == 0) current_.buckets = rules.buckets_for(0);
        if (rules.buckets == Buckets::chained_lean) {
            const auto [before, after] = loads(old_.keys + current_.keys + added / 2);
            double chained = occupied_share(after);
            if (rehashing()) chained = std::lerp(chained, occupied_share(before), old_.keys / keys_to_move_);
            current_.nodes += added * chained;
        }
        current_.keys += added;
    }
    if (const auto erased = static_cast<double>(erases); erases != 0) {
        // A step on its own bucket has moved such a key. The share comes first, so that rounding cannot take it past 1.
        const double from_old =
            looked_up && rules.steps_on_own_bucket ? 0 : erased * (old_.keys / (old_.keys + current_.keys));
        old_.remove(from_old);
        current_.remove(erased - from_old);
    }
    current_.keys = std::max(0.0, static_cast<double>(size) - old_.keys);
}

void TableArrays::start_resize(std::int64_t buckets, std::int64_t size) {
    old_ = size != 0 ? current_ : Array{};
    current_ = {.buckets = buckets};
    keys_to_move_ = old_.keys;
    passed_ = 0;
    if (rehashing()) chain_length_ = 1 / (1 - chained_share(old_.keys / static_cast<double>(old_.buckets)));
}

TableArrays::Stride TableArrays::stride_of(double steps, std::int64_t size, const TableRules& rules) const {
    constexpr double most_empty_buckets_a_step = 10;
    const double left = left_to_move().buckets;
    double own_steps = 0;
    if (rules.steps_on_own_bucket && size != 0)
        own_steps = steps * std::min(1.0, old_.keys / static_cast<double>(size));
    double buckets_a_step = 1;
    if (rules.skips_empty_buckets) {
        // A step ends at the first occupied bucket, or gives up.
        const double occupied = std::clamp(old_.keys / chain_length_ / left, 1e-9, 1.0);
        buckets_a_step = (1 - std::pow(1 - occupied, most_empty_buckets_a_step)) / occupied;
    }
    const double buckets = std::min(left, (steps - own_steps) * buckets_a_step);
    return {std::min(old_.keys, own_steps * chain_length_ + old_.keys * buckets / left), buckets};
}

void TableArrays::move(Stride stride, std::int64_t size, const TableRules& rules) {
    passed_ += stride.buckets;
    const bool done = left_to_move().buckets < 0.5 || (old_.keys - stride.keys < 0.5 && rules.skips_empty_buckets);
    const double keys = done ? old_.keys : stride.keys;

    // Moved keys fill one stretch of the new array to its final load, rather than all of it a little.
    const auto [before, after] = loads(static_cast<double>(size));
    if (rules.buckets == Buckets::chained_lean && after > before)
        current_.nodes += keys * (1 - (occupied_share(after) - occupied_share(before)) / (after - before));
    current_.keys += keys;
    old_.remove(keys);
    if (done) old_ = {};
}

double TableArrays::links(std::int64_t size, const TableRules& rules, double (*overflow)(double)) const {
    if (!rules.has_seven_slots()) return rules.buckets == Buckets::chained_lean ? old_.nodes + current_.nodes : 0;
    const auto among = [&](const Array& array, double buckets) {
        // Past this load every chain is long, and the sum over its lengths would be too.
        constexpr double crowded = 100;
        // A table of one bucket grows before it overflows.
        if (array.keys <= 0 || buckets <= 0 || (array.buckets == 1 && array.keys <= 7)) return 0.0;
        return array.keys / buckets > crowded ? array.keys / 6 : buckets * overflow(array.keys / buckets);
    };
    // Keys in the new array lie mostly in the stretch that the rehash has passed.
    const double filled = size != 0 ? current_.keys / static_cast<double>(size) : 1;
    return among(current_, filled * static_cast<double>(current_.buckets)) + among(old_, left_to_move().buckets);
}

}  // namespace ttlsim
