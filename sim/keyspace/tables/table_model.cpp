#include "keyspace/tables/table_model.hpp"

#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "keyspace/tables/occupancy.hpp"

namespace ttlsim {
namespace {

constexpr Bytes node_bytes = 16;
constexpr double most_empty_buckets_a_step = 10;

std::int64_t power_of_two_for(std::int64_t count) {
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

double overflow_bytes(double keys, double buckets) {
    // Past this load every chain is long, and the sum over its lengths would be too.
    constexpr double crowded = 100;
    if (keys <= 0 || buckets <= 0) return 0;
    return 64 * (keys / buckets > crowded ? keys / 6 : buckets * overflow_buckets(keys / buckets));
}

bool crosses_limit(std::int64_t buckets, const TableContext& context) {
    return context.memory.over_limit(buckets * context.rules.bucket_bytes());
}

}  // namespace

void TableModel::Array::remove(double count) {
    const double kept = keys > count ? 1 - count / keys : 0;
    keys *= kept;
    nodes *= kept;
}

void TableModel::preload(std::int64_t keys, TableContext& context) {
    size_ = keys;
    current_.buckets =
        context.rules.has_seven_slots() ? power_of_two_for((keys + 6) / 7) : context.rules.buckets_for(keys);
    current_.keys = static_cast<double>(keys);
    current_.nodes = current_.keys * chained_share(current_.keys / static_cast<double>(current_.buckets));
    publish(context);
}

void TableModel::settle(TableContext& context) {
    const bool inserted = inserts_ != 0;
    const bool erased = erases_ != 0;
    apply_counts(context);
    if (inserted) try_to_grow(context);
    if (erased && context.rules.resizes_eagerly) try_to_shrink(context);
    publish(context);
}

void TableModel::resize_if_due(TableContext& context) {
    apply_counts(context);
    try_to_shrink(context);
    if (context.rules.resizes_eagerly) try_to_grow(context);
    publish(context);
}

Work TableModel::rehash_for(Work budget, TableContext& context) {
    apply_counts(context);
    Work spent{};
    if (rehashing()) {
        const bool ends_at_once = old_.keys < 0.5 && context.rules.skips_empty_buckets;
        const Work whole = ends_at_once ? Work{} : rehash_cost(old_.keys, old_buckets_left(), context);
        spent = std::min(whole, budget);
        if (ends_at_once) {
            move(old_.keys, 0, context);
        } else {
            const double share = spent == whole ? 1 : std::chrono::duration<double>(spent) / whole;
            move(share * old_.keys, share * old_buckets_left(), context);
        }
    }
    publish(context);
    return spent;
}

void TableModel::release(TableContext& context) {
    const Bytes held = bytes_;
    *this = {};
    bytes_ = held;
    publish(context);
}

bool TableModel::resize_due(const TableRules& rules) const {
    return !rehashing() && (size_ <= rules.shrinks_at(current_.buckets) ||
                            (rules.resizes_eagerly && size_ > rules.capacity(current_.buckets)));
}

Bytes TableModel::bucket_bytes_in_use(const TableRules& rules) const {
    if (rules.has_seven_slots()) return bytes_;
    return (current_.buckets + (rehashing() ? std::llround(old_buckets_left()) : 0)) * rules.bucket_bytes();
}

std::pair<double, double> TableModel::loads(double keys) const {
    const auto buckets = static_cast<double>(current_.buckets);
    return {std::max(0.0, keys - keys_to_move_) / buckets, keys / buckets};
}

Work TableModel::rehash_cost(double keys, double buckets, const TableContext& context) const {
    keys *= current_.buckets < old_.buckets ? context.rules.shrink_key_cost : context.rules.grow_key_cost;
    const double words = buckets * static_cast<double>(context.rules.bucket_bytes()) / 8;
    return std::chrono::duration_cast<Work>(keys * context.key_cost + words * context.bucket_cost);
}

bool TableModel::is_frozen(const TableContext& context) const {
    const ForkedRules& rules = context.rules.forked;
    return context.forked && current_.buckets < rules.rehashes_from_growth * old_.buckets &&
           old_.buckets < rules.rehashes_from_shrink * current_.buckets;
}

void TableModel::apply_counts(TableContext& context) {
    if (current_.buckets == 0 && inserts_ != 0) current_.buckets = context.rules.buckets_for(0);
    const auto inserts = static_cast<double>(inserts_);
    const auto erases = static_cast<double>(erases_);
    if (inserts_ != 0) {
        const auto [before, after] = loads(old_.keys + current_.keys + inserts / 2);
        double chained = occupied_share(after);
        if (rehashing()) chained = std::lerp(chained, occupied_share(before), old_.keys / keys_to_move_);
        current_.nodes += inserts * chained;
        current_.keys += inserts;
    }
    if (erases_ != 0) {
        // The share first, so that rounding cannot take it past 1.
        const double from_old = erases * (old_.keys / (old_.keys + current_.keys));
        old_.remove(from_old);
        current_.remove(erases - from_old);
    }
    current_.keys = std::max(0.0, static_cast<double>(size_) - old_.keys);
    if (steps_ != 0 && !is_frozen(context)) take_steps(static_cast<double>(steps_), context);
    inserts_ = erases_ = steps_ = 0;
}

void TableModel::take_steps(double steps, TableContext& context) {
    const double left = old_buckets_left();
    double own_steps = 0;
    if (context.rules.steps_on_own_bucket && size_ != 0) {
        own_steps = steps * std::min(1.0, old_.keys / static_cast<double>(size_));
    }
    double buckets_a_step = 1;
    if (context.rules.skips_empty_buckets) {
        // A step ends at the first occupied bucket, or gives up.
        const double occupied = std::clamp(old_.keys / chain_length_ / left, 1e-9, 1.0);
        buckets_a_step = (1 - std::pow(1 - occupied, most_empty_buckets_a_step)) / occupied;
    }
    const double buckets = std::min(left, (steps - own_steps) * buckets_a_step);
    move(std::min(old_.keys, own_steps * chain_length_ + old_.keys * buckets / left), buckets, context);
}

void TableModel::move(double keys, double buckets, TableContext& context) {
    context.clock.spend(rehash_cost(keys, buckets, context));
    passed_ += buckets;
    const bool done = old_buckets_left() < 0.5 || (old_.keys - keys < 0.5 && context.rules.skips_empty_buckets);
    if (done) keys = old_.keys;
    // Moved keys fill one stretch of the new array to its final load, rather than all of it a little.
    const auto [before, after] = loads(static_cast<double>(size_));
    if (after > before) {
        current_.nodes += keys * (1 - (occupied_share(after) - occupied_share(before)) / (after - before));
    }
    current_.keys += keys;
    old_.remove(keys);
    if (done) old_ = {};
}

void TableModel::try_to_grow(TableContext& context) {
    const TableRules& rules = context.rules;
    const std::int64_t fits = rules.capacity(current_.buckets);
    if (rehashing() || size_ <= fits * (context.forked ? rules.forked.grows_at_load : 1)) return;
    const std::int64_t buckets = rules.buckets_for(rules.grows_to_twice_the_keys ? 2 * (size_ - 1) : size_);
    const double tolerated_load = rules.has_seven_slots() ? 5 : 1.618;
    const bool can_wait = static_cast<double>(size_ - 1) <= tolerated_load * static_cast<double>(fits);
    if (rules.postpones_growth && can_wait && crosses_limit(buckets, context)) return;
    start_resize(buckets);
}

void TableModel::try_to_shrink(TableContext& context) {
    if (rehashing() || size_ > context.rules.shrinks_at(current_.buckets)) return;
    const double load = static_cast<double>(size_) / static_cast<double>(context.rules.capacity(current_.buckets));
    if (context.forked && load >= context.rules.forked.shrinks_below_load) return;
    const std::int64_t buckets = context.rules.buckets_for(size_);
    if (context.rules.postpones_shrink && crosses_limit(buckets, context)) return;
    start_resize(buckets);
}

void TableModel::start_resize(std::int64_t buckets) {
    old_ = size_ != 0 ? current_ : Array{};
    current_ = {.buckets = buckets};
    keys_to_move_ = old_.keys;
    passed_ = 0;
    if (rehashing()) chain_length_ = 1 / (1 - chained_share(old_.keys / static_cast<double>(old_.buckets)));
}

void TableModel::publish(TableContext& context) {
    const TableRules& rules = context.rules;
    double extra = 0;
    if (rules.buckets == Buckets::chained_lean) extra = (old_.nodes + current_.nodes) * node_bytes;
    if (rules.has_seven_slots()) {
        // Keys in the new array lie mostly in the stretch that the rehash has passed.
        const double filled = size_ != 0 ? current_.keys / static_cast<double>(size_) : 1;
        extra = overflow_bytes(current_.keys, filled * static_cast<double>(current_.buckets)) +
                overflow_bytes(old_.keys, old_buckets_left());
    }
    invariant(extra >= 0, "a table's nodes are a number");
    const Bytes bytes =
        all_buckets() == 0 ? 0 : rules.header_bytes + all_buckets() * rules.bucket_bytes() + std::llround(extra);
    context.memory.add(Account::tables, bytes - bytes_);
    bytes_ = bytes;

    settle_in_ = std::min(std::clamp<std::int64_t>(size_ / 256, 32, 256), size_);
    if (rehashing()) {
        const double steps_left =
            rules.skips_empty_buckets ? std::min(old_.keys, old_buckets_left()) : old_buckets_left();
        settle_in_ = std::min(settle_in_, static_cast<std::int64_t>(steps_left / 4) + 1);
    } else {
        for (const std::int64_t distance :
             {rules.capacity(current_.buckets) + 1 - size_, size_ - rules.shrinks_at(current_.buckets)}) {
            if (distance > 0) settle_in_ = std::min(settle_in_, distance);
        }
    }
}

}  // namespace ttlsim
