#include "workload/group_shapes.hpp"

#include "workload/sizes.hpp"

namespace ttlsim {

GroupShapes::GroupShapes(const GroupSpec& spec, GroupId id, const SizeRule& size, Shapes& shapes, std::uint64_t seed)
    : first_(static_cast<ShapeId>(shapes.size())),
      stride_(static_cast<std::uint64_t>(std::llround(spec.stands_for))),
      draws_(seed, "sizes/" + spec.name) {
    constexpr ShapeId more_digits_than_any_run_makes = 12;
    if (!spec.key_bytes)
        name_lengths_ = spec.count ? static_cast<ShapeId>(digits(*spec.count)) : more_digits_than_any_run_makes;
    const std::vector<WeightedSize> sizes = weighted_sizes(size);
    one_size_ = sizes.size() == 1;
    sizes_ = by_weight(sizes);
    for (const WeightedSize& each : sizes) {
        for (Bytes length = 1; length <= name_lengths_; ++length) {
            Shape shape{.group = id,
                        .type = spec.type,
                        .elements = spec.elements,
                        .field_bytes = spec.field_bytes,
                        .holds_integers = spec.holds_integers};
            shape.key_bytes = spec.key_bytes.value_or(std::ssize(spec.prefix) + length);
            (spec.bytes_per_key ? shape.stated_bytes : shape.value_bytes) = each.bytes;
            shapes.add(shape);
        }
    }
}

ShapeId GroupShapes::draw_size(std::uint64_t index) const {
    Random random = draws_.substream(index);
    return sizes_(random);
}

}  // namespace ttlsim
