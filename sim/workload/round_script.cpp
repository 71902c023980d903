#include "workload/round_script.hpp"

#include "workload/given_rules.hpp"

namespace ttlsim {

RoundScript::RoundScript(const ClientSpec& spec, const KeyGroup* group, std::unique_ptr<Script> picker, Shapes& shapes,
                         std::uint64_t seed)
    : spec_(spec),
      group_(group),
      picker_(std::move(picker)),
      round_(spec.send, group != nullptr ? &group->spec() : nullptr),
      random_(seed, "rounds/" + spec.name),
      // Far from any other client's, so that their {unique} names differ too.
      serial_(static_cast<std::uint32_t>(random_.bits())) {
    if (group != nullptr && draws_field_ttl(spec, group->spec())) field_ttls_.emplace(group->spec().field_ttl);
    for (const Round::Step& step : round_.steps()) patterns_.push_back(pattern_of(step, shapes, seed));

    if (const std::optional<Millis> window = round_.window();
        window && group != nullptr && group->spec().type != ValueType::hash) {
        shapes.set_element_order(group->id(), [back = *window](Random& random) {
            return static_cast<double>(unix_run_start.count()) -
                   static_cast<double>(random.below(static_cast<std::uint64_t>(back.count())));
        });
    }
}

RoundScript::Pattern RoundScript::pattern_of(const Round::Step& step, Shapes& shapes, std::uint64_t seed) const {
    const Action& action = step.action;
    Pattern pattern{.request = action.request(), .takes_groups_value = step.takes_groups_value};
    Request& request = pattern.request;
    request.detail = &step.detail;
    request.ttl = action.ttl.time;
    if (action.ttl.effect == TtlEffect::at) request.ttl = std::max(request.ttl, unix_run_start) - unix_run_start;
    if (group_ == nullptr) return pattern;
    const GroupSpec& keys = group_->spec();
    request.db = keys.db;
    if (!has_key(action.op)) return pattern;

    pattern.ttl_unit = action.ttl.unit;
    if (!step.names_picked_key && !traits_of(action.op).on_fields)
        pattern.least_ttl = std::max(pattern.least_ttl, keys.fixed_keys.least_ttl);
    if (field_ttls_ && traits_of(action.op).on_fields) pattern.own_ttls = &*field_ttls_;
    if (step.names_picked_key) pattern.key_mask = end_position - 1;
    if (!step.is_on_picked_key()) request.key = position_of(action.key, seed + keys.db);

    // One shape for each length that the picked key's name can have.
    Shape shape = action.shape(group_->id());
    shape.weight = (step.names_picked_key ? keys.picked_keys : keys.fixed_keys).weight;
    if (step.names_picked_key) shape.key_bytes += keys.key_bytes.value_or(std::ssize(keys.prefix) + 1);
    if (step.names_picked_key && !keys.key_bytes) pattern.name_lengths = group_->shapes().name_lengths();
    request.shape = static_cast<ShapeId>(shapes.size());
    for (ShapeId length = 0; length < pattern.name_lengths; ++length, ++shape.key_bytes) shapes.add(shape);
    return pattern;
}

Batch RoundScript::take(Instant now) {
    const Batch picked = picker_->take(now);
    const std::size_t count = picked.requests().size() * patterns_.size();
    // The server reads only the keys of those beyond the batch, to prefetch them.
    const std::size_t ahead =
        std::min(picked.plan().size() - picked.requests().size(), 2 * prefetch_distance / patterns_.size());
    if (requests_.size() < count + ahead * patterns_.size()) requests_.resize(count + ahead * patterns_.size());

    auto next = requests_.begin();
    for (const Request& key : picked.requests()) {
        ++serial_;
        const ShapeId name_length = group_ != nullptr ? group_->shapes().name_length(key.index) : 0;
        for (const Pattern& pattern : patterns_) {
            Request& request = *next++ = pattern.request;
            request.key ^= key.key & pattern.key_mask;
            request.index = key.index;
            request.round = serial_;
            request.shape = pattern.takes_groups_value
                                ? key.shape
                                : request.shape + std::min(name_length, pattern.name_lengths - 1);
            if (pattern.ttl_unit != Millis{}) draw_ttl(request, pattern, key, now);
        }
    }
    for (const Request& key : picked.plan().subspan(picked.requests().size(), ahead)) {
        for (const Pattern& pattern : patterns_) {
            next->key = pattern.request.key ^ (key.key & pattern.key_mask);
            next->db = key.db;
            next->detail = pattern.request.detail;
            (next++)->link = Link::none;
        }
    }
    return {std::span(requests_.begin(), next), count};
}

/// The commands that take a TTL know no instants, and some of them no milliseconds.
void RoundScript::draw_ttl(Request& request, const Pattern& pattern, const Request& picked, Instant now) {
    request.effect = picked.effect;
    request.ttl = picked.ttl;
    if (pattern.own_ttls != nullptr) pattern.own_ttls->apply(request, now, random_);
    if (!sets_deadline(request.effect)) return;
    if (request.effect == TtlEffect::at) request.ttl -= millisecond_of(now).time_since_epoch();
    request.effect = TtlEffect::after;
    request.ttl = std::max(request.ttl, pattern.least_ttl);
    if (pattern.ttl_unit != Millis{1}) request.ttl = std::chrono::ceil<std::chrono::seconds>(request.ttl);
}

Request RoundScript::refill(const Request& get, Instant now) {
    return picker_->refill({.key = get.key, .index = get.index, .shape = group_->shape(get.index), .db = get.db}, now);
}

}  // namespace ttlsim
