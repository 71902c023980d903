#include "workload/trace/request_maker.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "workload/ttl_drawer.hpp"

namespace ttlsim {
namespace {

constexpr Millis longest_ttl = std::chrono::years{100};

/// Bounds the number of shapes. A long string grows by under 2%, and its allocation stays in its size class.
Bytes coarsen(Bytes length) {
    if (length < 256) return length;
    constexpr Bytes steps_per_doubling = 64;
    const Bytes overhead = length < 65536 ? 6 : 10;
    const Bytes step = static_cast<Bytes>(std::bit_floor(static_cast<std::uint64_t>(length))) / steps_per_doubling;
    return ((length + overhead + step - 1) & -step) - overhead;
}

/// A value that commands build has no length, so its type can take the length's place.
std::uint64_t pack(ValueType type, Bytes key_bytes, Bytes value_bytes, bool is_built) {
    const Bytes value =
        is_built ? static_cast<Bytes>(type) << 2 | 2 : value_bytes << 2 | (type == ValueType::integer ? 1 : 0);
    return static_cast<std::uint64_t>(key_bytes << 32 | value);
}

}  // namespace

RequestMaker::RequestMaker(const ClientSpec& spec, GroupId group, std::uint64_t seed)
    : trace_(*spec.trace),
      start_(millisecond_of(spec.start)),
      refills_(spec.refill.has_value()),
      group_(group),
      seed_(seed),
      jitter_(seed, spec.name + ".jitter") {}

void RequestMaker::make(Request& request, const Action& action, DbIndex db, Duration origin, Duration time) {
    using std::chrono::floor;
    ++made_;
    request.db = db;
    request.op = action.op;
    request.effect = action.ttl.effect;
    request.only_if = action.only_if;
    request.link = action.link;
    if (!has_key(action.op)) {
        request.key = action.cursor != 0 ? 1 : 0;
        request.index = static_cast<std::uint64_t>(action.number);
        request.shape = shape_of(ValueType::string, 0, 0, false);
        return;
    }
    request.key = position_of(action.key, seed_ + db);

    const Millis stated = std::max(action.ttl.time, Millis{});
    const Millis ttl = action.ttl.effect == TtlEffect::at ? stated - floor<Millis>(time) : stated;
    if (sets_deadline(action.ttl.effect)) {
        if (ttl <= Millis{}) {
            request.effect = TtlEffect::at;
        } else if (action.ttl.effect == TtlEffect::after) {
            request.ttl = adjusted(ttl);
        } else {
            request.ttl = start_.time_since_epoch() + floor<Millis>(time) - floor<Millis>(origin) + adjusted(ttl);
        }
    }

    Bytes value_bytes = action.op == Op::set ? action.value_bytes : 0;
    if (refills_) {
        auto& like = last_write_like_.at(static_cast<std::size_t>(action.key_bytes) % last_write_like_.size());
        if (action.op == Op::set && action.ttl.effect != TtlEffect::keep) {
            like = last_write_ = {action.value_bytes, ttl};
        } else if (action.op == Op::get) {
            const Write model = like.value_or(last_write_);
            value_bytes = action.value_bytes > 0 ? action.value_bytes : model.value_bytes;
            const Millis refill_ttl = ttl > Millis{} ? ttl : model.ttl;
            if (action.ttl.effect == TtlEffect::keep && refill_ttl > Millis{}) request.ttl = adjusted(refill_ttl);
        }
    }
    request.shape = shape_of(action.type, action.key_bytes, value_bytes, action.builds_value());
}

std::vector<Shape> RequestMaker::take_new_shapes() {
    return std::exchange(new_shapes_, {});
}

ShapeId RequestMaker::shape_of(ValueType type, Bytes key_bytes, Bytes value_bytes, bool is_built) {
    const std::uint64_t sizes = pack(type, key_bytes, value_bytes, is_built);
    KnownShape& recent = recent_shapes_[scramble(sizes) % recent_shapes_.size()];
    if (recent.sizes != sizes) [[unlikely]] {
        recent = {sizes, number_shape({group_, type, coarsen(key_bytes), coarsen(value_bytes), 0, is_built ? 0U : 1U})};
    }
    return recent.id;
}

ShapeId RequestMaker::number_shape(const Shape& shape) {
    const auto [entry, is_new] =
        shape_ids_.try_emplace(pack(shape.type, shape.key_bytes, shape.value_bytes, shape.elements == 0),
                               static_cast<ShapeId>(shape_ids_.size()));
    if (is_new) new_shapes_.push_back(shape);
    return entry->second;
}

Millis RequestMaker::adjusted(Millis ttl) const {
    const double scaled =
        std::min(static_cast<double>(ttl.count()) * trace_.ttl_scale + 0.5, static_cast<double>(longest_ttl.count()));
    ttl = Millis{static_cast<std::int64_t>(scaled)};
    if (trace_.jitter.width > Millis{}) {
        // A stream for each request, so that turning refill on leaves the shifts of the writes as they were.
        Random random = jitter_.substream(made_);
        ttl += draw_shift(trace_.jitter, random);
    }
    return std::clamp(ttl, Millis{1}, longest_ttl);
}

}  // namespace ttlsim
