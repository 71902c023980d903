#include "import/traffic/population.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/tools/minima.hpp>

#include "import/census/steady_flow.hpp"

namespace ttlsim {
namespace {

/// Gives the place and the value.
template <typename Cost>
std::pair<double, double> minimum(const Cost& cost, double low, double high) {
    constexpr int bits = 11;
    std::uintmax_t most_steps = 40;
    return boost::math::tools::brent_find_minima(cost, low, high, bits, most_steps);
}

double misfit(const Population& population, const std::vector<Clue>& clues) {
    double sum = 0;
    for (const Clue& clue : clues) {
        const double error = std::log(std::max(clue.predict(population), 1e-9) / std::max(clue.observed, 1e-9));
        sum += std::pow(error / clue.tolerance, 2);
    }
    return sum;
}

}  // namespace

double KeyLife::presence(double picks_per_s) const {
    const double created = creating * picks_per_s;
    const double renewed = renewing * picks_per_s;
    const double deleted = deleting * picks_per_s;
    if (created == 0) return 0;
    // A key's life ends with a delete, or with a TTL that passes without a pick that touches it.
    const double undisturbed = ttl_s > 0 ? std::exp(-(renewed + deleted) * ttl_s) : 0;
    const double deaths_per_s =
        undisturbed > 1 - 1e-9 ? 1 / ttl_s : (deleted + renewed * undisturbed) / (1 - undisturbed);
    return created / (created + deaths_per_s);
}

Population::Population(double key_count, double zipf_exponent, double picks_per_s)
    : keys(key_count), exponent(zipf_exponent), rate(picks_per_s) {
    double sum = 0;
    for (double start = 0; start < keys;) {
        const double width = std::min(std::max(std::floor(start / 6), 1.0), keys - start);
        bands_.push_back({width, std::pow(start + (width + 1) / 2, -exponent)});
        sum += width * bands_.back().share;
        start += width;
    }
    for (Band& band : bands_) band.share /= sum;
}

double Population::reach(double seconds) const {
    double sum = 0;
    for (const Band& band : bands_) sum -= band.keys * std::expm1(-band.share * rate * seconds);
    return sum;
}

double Population::present(const KeyLife& life) const {
    double sum = 0;
    for (const Band& band : bands_) sum += band.keys * life.presence(band.share * rate);
    return sum;
}

double Population::found(const KeyLife& life) const {
    double sum = 0;
    for (const Band& band : bands_) sum += band.keys * band.share * life.presence(band.share * rate);
    return sum;
}

KeyLife Population::cut_to(const KeyLife& life, double most_keys) const {
    if (most_keys == 0 || present(life) <= most_keys) return life;
    // Such a key goes once it has not been picked for some time, which is the same for all.
    KeyLife cut{life.creating, 1 - life.deleting, life.deleting};
    const auto excess = [&](double log_seconds) {
        cut.ttl_s = std::exp(log_seconds);
        return std::abs(std::log(present(cut) / most_keys));
    };
    cut.ttl_s = std::exp(minimum(excess, std::log(most_keys / rate), std::log(1000 * most_keys / rate)).first);
    return cut;
}

Pick Population::pick() const {
    return exponent > 0 ? Pick{Pick::Kind::zipf, exponent} : Pick{Pick::Kind::uniform};
}

Clue reach_clue(double seconds, double keys, double seen_keys) {
    return {[seconds](const Population& population) { return population.reach(seconds); }, keys,
            0.01 + 1 / std::sqrt(std::max(seen_keys, 1.0))};
}

PopulationBounds at_least(double keys, double rate) {
    return {keys, 300 * keys, rate, rate};
}

Population fit_population(const std::vector<Clue>& clues, const PopulationBounds& bounds) {
    constexpr double most_ever = 1e9;
    const double least_keys = std::clamp(bounds.least_keys, 1.0, most_ever);
    const double most_keys = std::clamp(bounds.most_keys, least_keys, most_ever);
    const auto at_best_rate = [&](double keys, double exponent) {
        Population population(keys, exponent, bounds.least_rate);
        const auto cost = [&](double log_rate) {
            population.rate = std::exp(log_rate);
            return misfit(population, clues);
        };
        if (bounds.most_rate > bounds.least_rate)
            population.rate = std::exp(minimum(cost, std::log(bounds.least_rate), std::log(bounds.most_rate)).first);
        return population;
    };
    const auto best_size = [&](double exponent) {
        const auto cost = [&](double growth) {
            return misfit(at_best_rate(least_keys * std::exp(growth), exponent), clues);
        };
        return minimum(cost, 0, std::log(most_keys / least_keys));
    };
    // Where the clues leave it open, the skew is that of a typical cache.
    const auto [skewed, cost] =
        minimum([&](double exponent) { return best_size(exponent).second + 4 * std::pow(exponent - 0.9, 2); }, 0.1, 2);
    const double exponent =
        best_size(0).second < cost && clues.size() > 1 ? 0 : round_figure(skewed, skewed < 1 ? 2 : 3);
    const double keys = round_figure(least_keys * std::exp(best_size(exponent).first));
    return at_best_rate(std::round(keys > 1.02 * least_keys ? keys : least_keys), exponent);
}

}  // namespace ttlsim
