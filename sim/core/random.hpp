#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <boost/random/discrete_distribution.hpp>
#include <boost/random/uniform_01.hpp>

namespace ttlsim {

/// A bijection that spreads every input bit over the output: the finaliser of SplitMix64.
constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/// 2^64 over the golden ratio.
inline constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15U;

/// XXH3, which is the same on every platform.
std::uint64_t hash_text(std::string_view text, std::uint64_t seed);

/// A named random stream (SplitMix64), and an engine for Boost.Random's distributions. A stream depends on the seed
/// and its name alone, so adding or changing one component leaves the draws of the others as they were.
class Random {
public:
    using result_type = std::uint64_t;

    Random(std::uint64_t seed, std::string_view name) : state_(hash_text(name, seed)) {}

    /// An independent stream for item `index`, the same whenever and however often it is asked for.
    [[nodiscard]] Random substream(std::uint64_t index) const {
        return Random(scramble(state_ ^ (index * golden_step)));
    }

    /// As an engine it gives the 53 bits that a double holds, which convert without a branch.
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return (result_type{1} << 53U) - 1; }
    result_type operator()() { return bits() >> 11U; }

    std::uint64_t bits() { return scramble(state_ += golden_step); }

    /// Uniform in [0, bound), for a bound far below 2^53. Scaling a fraction spares two divisions.
    std::uint64_t below(std::uint64_t bound) {
        const auto scale = static_cast<double>(static_cast<std::int64_t>(bound));
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(fraction() * scale));
    }

    /// Uniform in [0, 1).
    double fraction() { return boost::random::uniform_01<double>()(*this); }

private:
    explicit Random(std::uint64_t state) : state_(state) {}

    std::uint64_t state_;
};

/// Draws an index with the chances that weights give, in constant time.
using WeightedIndex = boost::random::discrete_distribution<std::uint32_t>;

/// For things that have a `weight`.
template <typename Weighted>
WeightedIndex by_weight(const std::vector<Weighted>& choices) {
    std::vector<double> weights;
    weights.reserve(choices.size());
    for (const Weighted& choice : choices) weights.push_back(choice.weight);
    return {weights.begin(), weights.end()};
}

}  // namespace ttlsim
