#include "import/traffic/population.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/tools/minima.hpp>

#include "import/census/steady_flow.hpp"

namespace ttlsim {
namespace {

// Where the clues leave it open, the skew is that of a typical cache: a guess, give or take the doubt.
constexpr double usual_exponent = 0.9;
constexpr double exponent_doubt = 0.5;
constexpr double flattest_exponent = 0.1;
constexpr double steepest_exponent = 2;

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

Population::Population(double key_count, double zipf_exponent, double picks_per_s)
    : keys(key_count), exponent(zipf_exponent), rate(picks_per_s) {
    constexpr double rank_to_width = 6;  // coarser than a run's bands, since a fit tries thousands of laws
    double sum = 0;
    for (double start = 0; start < keys;) {
        const double width = std::min(std::max(std::floor(start / rank_to_width), 1.0), keys - start);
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
    KeyLife cut = life;
    const auto present_with = [&](double idle_s) {
        cut.idle_s = idle_s;
        return present(cut);
    };
    cut.idle_s = characteristic_time_s(present_with, most_keys, rate);
    return cut;
}

Pick Population::pick() const {
    return exponent > 0 ? Pick{Pick::Kind::zipf, exponent} : Pick{Pick::Kind::uniform};
}

Clue reach_clue(double seconds, double keys, double seen_keys) {
    constexpr double least_tolerance = 0.01;
    return {[seconds](const Population& population) { return population.reach(seconds); }, keys,
            least_tolerance + 1 / std::sqrt(std::max(seen_keys, 1.0))};
}

PopulationBounds at_least(double keys, double rate) {
    constexpr double most_keys_a_seen_one = 300;
    return {keys, most_keys_a_seen_one * keys, rate, rate};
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
    const auto with_prior = [&](double exponent) {
        return best_size(exponent).second + std::pow((exponent - usual_exponent) / exponent_doubt, 2);
    };
    const auto [skewed, cost] = minimum(with_prior, flattest_exponent, steepest_exponent);
    const double exponent =
        best_size(0).second < cost && clues.size() > 1 ? 0 : round_figure(skewed, skewed < 1 ? 2 : 3);
    const double keys = round_figure(least_keys * std::exp(best_size(exponent).first));
    return at_best_rate(std::round(keys > (1 + Clue::usual_tolerance) * least_keys ? keys : least_keys), exponent);
}

}  // namespace ttlsim
