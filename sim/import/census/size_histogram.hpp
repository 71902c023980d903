#pragma once

#include <vector>

#include "core/units.hpp"

namespace ttlsim {

/// How many keys take how much memory, in bins about 6% wide that keep their exact sums. It serves for ages
/// and counts as well.
class SizeHistogram {
public:
    struct Bin {
        double keys = 0;
        double footprint = 0;
        double value_bytes = 0;
    };

    void add(Bytes footprint, Bytes value_bytes);
    void absorb(const SizeHistogram& other);

    /// The bins that hold keys, smallest first, with their sizes as means.
    [[nodiscard]] std::vector<Bin> means() const;
    /// The footprints at `steps` + 1 even steps from the least to the greatest; none if there is no key.
    [[nodiscard]] std::vector<double> quantiles(int steps) const;

private:
    std::vector<Bin> sums_;
};

}  // namespace ttlsim
