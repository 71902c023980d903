#include "keyspace/tables/table_model.hpp"

#include <bit>
#include <cmath>

#include "core/error.hpp"

namespace ttlsim {
namespace {

bool crosses_limit(std::int64_t buckets, const TableContext& context) {
    return context.memory.over_limit(context.one_in * buckets * context.rules.bucket_bytes());
}

}  // namespace

void TableModel::preload(std::int64_t keys, TableContext& context) {
    size_ = keys;
    const auto fullest = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(keys + 6) / 7));
    arrays_ = {keys, context.rules.has_seven_slots() ? fullest : context.rules.buckets_for(keys), context.turned_over};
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
        const TableArrays::Stride left = arrays_.left_to_move();
        const bool ends_at_once = left.keys < 0.5 && context.rules.skips_empty_buckets;
        const Work whole = ends_at_once ? Work{} : rehash_cost(left, context) * context.one_in;
        spent = std::min(whole, budget);
        const double share = spent == whole ? 1 : std::chrono::duration<double>(spent) / whole;
        move({share * left.keys, ends_at_once ? 0 : share * left.buckets}, context);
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
    return !rehashing() && (size_ <= rules.shrinks_at(arrays_.buckets()) ||
                            (rules.resizes_eagerly && size_ > rules.capacity(arrays_.buckets())));
}

Bytes TableModel::bucket_bytes_in_use(const TableContext& context) const {
    if (context.rules.has_seven_slots()) return bytes_;
    return (arrays_.buckets() + (rehashing() ? std::llround(arrays_.left_to_move().buckets) : 0)) *
           context.rules.bucket_bytes() * context.one_in;
}

Work TableModel::rehash_cost(TableArrays::Stride stride, const TableContext& context) const {
    const bool shrinks = arrays_.buckets() < arrays_.old_buckets();
    const double keys = stride.keys * (shrinks ? context.rules.shrink_key_cost : context.rules.grow_key_cost);
    const double words = stride.buckets * static_cast<double>(context.rules.bucket_bytes()) / 8;
    return std::chrono::duration_cast<Work>(keys * context.key_cost + words * context.bucket_cost);
}

bool TableModel::is_frozen(const TableContext& context) const {
    const ForkedRules& rules = context.rules.forked;
    return context.forked && arrays_.buckets() < rules.rehashes_from_growth * arrays_.old_buckets() &&
           arrays_.old_buckets() < rules.rehashes_from_shrink * arrays_.buckets();
}

void TableModel::apply_counts(TableContext& context) {
    arrays_.count(inserts_, erases_, size_, context.rules);
    if (steps_ != 0 && !is_frozen(context))
        move(arrays_.stride_of(static_cast<double>(steps_), size_, context.rules), context);
    inserts_ = erases_ = steps_ = 0;
}

void TableModel::move(TableArrays::Stride stride, TableContext& context) {
    context.clock.spend(rehash_cost(stride, context), context.one_in);
    arrays_.move(stride, size_, context.rules);
}

void TableModel::try_to_grow(TableContext& context) {
    const TableRules& rules = context.rules;
    const std::int64_t fits = rules.capacity(arrays_.buckets());
    if (rehashing() || size_ <= fits * (context.forked ? rules.forked.grows_at_load : 1)) return;
    const std::int64_t buckets = rules.buckets_for(rules.grows_to_twice_the_keys ? 2 * (size_ - 1) : size_);
    const double tolerated_load = rules.has_seven_slots() ? 5 : 1.618;
    const bool can_wait = static_cast<double>(size_ - 1) <= tolerated_load * static_cast<double>(fits);
    if (rules.postpones_growth && can_wait && crosses_limit(buckets, context)) return;
    arrays_.start_resize(buckets, size_);
}

void TableModel::try_to_shrink(TableContext& context) {
    if (rehashing() || size_ > context.rules.shrinks_at(arrays_.buckets())) return;
    const double load = static_cast<double>(size_) / static_cast<double>(context.rules.capacity(arrays_.buckets()));
    if (context.forked && load >= context.rules.forked.shrinks_below_load) return;
    const std::int64_t buckets = context.rules.buckets_for(size_);
    if (context.rules.postpones_shrink && crosses_limit(buckets, context)) return;
    arrays_.start_resize(buckets, size_);
}

void TableModel::publish(TableContext& context) {
    const TableRules& rules = context.rules;
    const double extra = arrays_.links(size_, rules, overflow_buckets) * static_cast<double>(rules.link_bytes());
    invariant(extra >= 0, "a table's nodes are a number");
    const Bytes bytes =
        all_buckets() == 0
            ? 0
            : rules.header_bytes + context.one_in * (all_buckets() * rules.bucket_bytes() + std::llround(extra));
    context.memory.add(Account::tables, bytes - bytes_);
    bytes_ = bytes;

    settle_in_ = std::min(std::clamp<std::int64_t>(size_ / 256, 32, 256), size_);
    if (rehashing()) {
        const auto [keys, buckets] = arrays_.left_to_move();
        const double steps_left = rules.skips_empty_buckets ? std::min(keys, buckets) : buckets;
        settle_in_ = std::min(settle_in_, static_cast<std::int64_t>(steps_left / 4) + 1);
    } else {
        for (const std::int64_t distance :
             {rules.capacity(arrays_.buckets()) + 1 - size_, size_ - rules.shrinks_at(arrays_.buckets())}) {
            if (distance > 0) settle_in_ = std::min(settle_in_, distance);
        }
    }
}

}  // namespace ttlsim
