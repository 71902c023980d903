#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workload/key_life.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// Keys that are picked independently, by Zipf's law, at a steady rate.
class Population {
public:
    Population(double key_count, double zipf_exponent, double picks_per_s);

    /// How many distinct keys are picked within a span.
    [[nodiscard]] double reach(double seconds) const;
    /// How many keys exist, in the steady state.
    [[nodiscard]] double present(const KeyLife& life) const;
    /// The share of the picks that find their key.
    [[nodiscard]] double found(const KeyLife& life) const;

    /// `life` on a server that evicts the least recently used keys, so as to hold `most_keys`; as it is for 0.
    [[nodiscard]] KeyLife cut_to(const KeyLife& life, double most_keys) const;

    [[nodiscard]] Pick pick() const;

    double keys;
    double exponent;
    double rate;

private:
    /// Neighbouring ranks, taken together.
    struct Band {
        double keys;
        double share;  ///< of the picks, for one key
    };

    std::vector<Band> bands_;
};

/// A figure that was observed, and that a population predicts.
struct Clue {
    static constexpr double usual_tolerance = 0.02;

    std::function<double(const Population&)> predict;
    double observed = 0;
    double tolerance = usual_tolerance;  ///< as a share of it
};

/// Of a count that is as uncertain as a Poisson draw, or a little more.
Clue reach_clue(double seconds, double keys, double seen_keys);

/// Where a fit may look. A known figure has both ends equal.
struct PopulationBounds {
    double least_keys = 1;
    double most_keys = 1;
    double least_rate = 1;
    double most_rate = 1;
};

/// For a known rate, and some of the keys.
PopulationBounds at_least(double keys, double rate);

/// The population that explains the clues best.
Population fit_population(const std::vector<Clue>& clues, const PopulationBounds& bounds);

}  // namespace ttlsim
