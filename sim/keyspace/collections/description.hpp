#pragma once

#include "keyspace/collections/body.hpp"

namespace ttlsim {

/// A collection that only a shape describes, as a server would hold it after loading it.
class Description {
public:
    /// If the shape states a size, its elements get the length that comes nearest, given the share of its fields that
    /// have a TTL.
    Description(const Shape& shape, Layout layout, double timed_share, Editor& editor);

    [[nodiscard]] const Contents& contents() const { return contents_; }
    /// The length of the values with which elements alone come nearest to the stated size.
    [[nodiscard]] Bytes nearest_value_bytes(Editor& editor) const;

    /// Gives an empty body the elements. `order`, if it is set, draws their scores, deadlines or IDs.
    void fill(Body& body, Editor& editor, const Shapes::ElementOrder& order, Random random) const;

private:
    [[nodiscard]] Contents measure(Editor& editor) const;
    void add(Body& body, std::int64_t copies, std::optional<double> order, Editor& editor) const;
    void fit(Bytes stated, Editor& editor);

    Shape shape_;
    double timed_share_;
    Bytes extra_per_kb_ = 0;  ///< for 1,024 elements
    Contents contents_;
};

}  // namespace ttlsim
