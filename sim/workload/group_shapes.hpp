#pragma once

#include "core/digits.hpp"
#include "core/random.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// The shapes of a group's keys under one size rule: one for each size and each length of name.
class GroupShapes {
public:
    GroupShapes(const GroupSpec& spec, GroupId id, const SizeRule& size, Shapes& shapes, std::uint64_t seed);

    /// How many lengths the names have, and which of them, from 0, a key's has.
    [[nodiscard]] ShapeId name_lengths() const { return name_lengths_; }
    [[nodiscard]] ShapeId name_length(std::uint64_t index) const {
        return std::min(static_cast<ShapeId>(digits(index)), name_lengths_) - 1;
    }

    [[nodiscard]] ShapeId of(std::uint64_t index) const {
        const ShapeId shape = first_ + name_length(index);
        return one_size_ ? shape : shape + draw_size(index) * name_lengths_;
    }

    /// The first key after `index` that may have another shape.
    [[nodiscard]] std::uint64_t next_unlike(std::uint64_t index) const {
        return one_size_ ? (powers_of_ten[static_cast<std::size_t>(digits(index))] + stride_ - 1) / stride_ : index + 1;
    }

private:
    [[nodiscard]] int digits(std::uint64_t index) const { return decimal_digits(index * stride_); }
    [[nodiscard]] ShapeId draw_size(std::uint64_t index) const;

    ShapeId first_;
    ShapeId name_lengths_ = 1;
    std::uint64_t stride_;  ///< a key of a sample has a name as long as those that it stands for
    bool one_size_;
    WeightedIndex sizes_;
    std::vector<double> shares_up_to_;  ///< each size, in a sample; it has too few keys to leave their sizes to chance
    Random draws_;
};

}  // namespace ttlsim
