#include "command/key.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/random.hpp"

namespace ttlsim {

Position position_of(std::string_view name, std::uint64_t seed) {
    return hash_text(name, seed) >> (64 - position_bits);
}

const Shapes::ElementOrder& Shapes::element_order(GroupId group) const {
    static const ElementOrder none;
    const auto found = orders_.find(group);
    return found != orders_.end() ? found->second : none;
}

ShapeId Shapes::add(const Shape& shape) {
    constexpr std::size_t limit = std::size_t{1} << shape_bits;
    if (shapes_.size() == limit) {
        throw InputError(fmt::format("more than {} distinct pairs of key and value size; use fewer sizes", limit));
    }
    shapes_.push_back(shape);
    return static_cast<ShapeId>(shapes_.size() - 1);
}

}  // namespace ttlsim
