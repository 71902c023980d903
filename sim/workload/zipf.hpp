#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"

namespace ttlsim {

/// Keys with neighbouring indices that are equally popular. They are some or all of those with a range of ranks.
struct RankBand {
    std::uint64_t first_index = 0;
    std::uint64_t keys = 0;
    std::uint64_t first_rank = 0;
    std::uint64_t ranks = 0;
};

/// Bands in which a key's rank is its index. Beyond the first few hundred, ranks within 0.8% of one another share one.
std::vector<RankBand> rank_bands(std::uint64_t count);

/// The sum of (r + 1)^-exponent over a range of ranks.
double zipf_weight(double from_rank, double to_rank, double exponent);

/// The chance of each band, where rank r of the whole scenario has one in proportion to (r + 1)^-exponent. A key that
/// `stands_for` several has their chances together: a law over the fewer keys would have too heavy a tail.
std::vector<double> zipf_chances(std::span<const RankBand> bands, double exponent, double stands_for);

/// Draws indices by Zipf's law, band by band, so that a draw needs no logarithm.
class Zipf {
public:
    Zipf(std::span<const RankBand> bands, double exponent, double stands_for);
    Zipf(std::uint64_t count, double exponent) : Zipf(rank_bands(count), exponent, 1) {}

    [[nodiscard]] std::uint64_t count() const { return starts_.back(); }

    std::uint64_t operator()(Random& random) const {
        const std::uint32_t band = bands_(random);
        return starts_[band] + random.below(starts_[band + 1] - starts_[band]);
    }

private:
    std::vector<std::uint64_t> starts_;  ///< of each band, and the count
    WeightedIndex bands_;
};

}  // namespace ttlsim
