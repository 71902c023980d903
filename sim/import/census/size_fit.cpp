#include "import/census/size_fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "import/thresholds.hpp"
#include "scenario/limits.hpp"

namespace ttlsim {
namespace {

using Bins = std::vector<SizeHistogram::Bin>;

/// One way to write a size in a scenario: as a value's length, or as bytes per key.
struct SizeSpelling {
    std::function<Bytes(const SizeHistogram::Bin&)> size_of;
    std::function<Bytes(Bytes size)> footprint_of;
};

bool is_close(double value, double target) {
    constexpr double tolerance = 0.005;
    return std::abs(value - target) <= tolerance * target;
}

SizeHistogram::Bin mean_of(const Bins& bins) {
    SizeHistogram::Bin sum;
    for (const auto& bin : bins) {
        sum.keys += bin.keys;
        sum.footprint += bin.keys * bin.footprint;
        sum.value_bytes += bin.keys * bin.value_bytes;
    }
    return {sum.keys, sum.footprint / sum.keys, sum.value_bytes / sum.keys};
}

double deviation_of(const Bins& bins) {
    const SizeHistogram::Bin mean = mean_of(bins);
    double squares = 0;
    for (const auto& bin : bins)
        squares += bin.keys * (bin.footprint - mean.footprint) * (bin.footprint - mean.footprint);
    return std::sqrt(squares / mean.keys);
}

/// The two ends, and a few bins between them at even steps of keys and bytes together.
Bins landmarks_of(const Bins& bins) {
    constexpr double steps = 4;
    const SizeHistogram::Bin mean = mean_of(bins);
    Bins landmarks;
    double progress = 0;
    for (const auto& bin : bins) {
        const double before = progress;
        progress += steps * bin.keys / mean.keys * (1 + bin.footprint / mean.footprint) / 2;
        if (&bin == &bins.front() || &bin == &bins.back() || std::floor(progress) > std::floor(before))
            landmarks.push_back(bin);
    }
    return landmarks;
}

/// Shares each bin between the two landmarks around it, which keeps the mean. None if it misses the mean all the same.
std::optional<SizeRule> fit_mix(const Bins& bins, const SizeSpelling& spelling) {
    std::vector<WeightedSize> mix;
    std::vector<double> footprints;
    for (const auto& landmark : landmarks_of(bins)) {
        const Bytes size = spelling.size_of(landmark);
        const auto footprint = static_cast<double>(spelling.footprint_of(size));
        if (!footprints.empty() && footprint <= footprints.back()) continue;
        mix.push_back({size, 0});
        footprints.push_back(footprint);
    }
    for (const auto& bin : bins) {
        const auto above =
            static_cast<std::size_t>(std::ranges::lower_bound(footprints, bin.footprint) - footprints.begin());
        const std::size_t upper = std::min(above, mix.size() - 1);
        const std::size_t lower = above == 0 ? 0 : above - 1;
        const double share =
            upper == lower ? 0 : (bin.footprint - footprints[lower]) / (footprints[upper] - footprints[lower]);
        mix[upper].weight += bin.keys * share;
        mix[lower].weight += bin.keys * (1 - share);
    }

    Bins result;
    for (std::size_t at = 0; at < mix.size(); ++at) {
        mix[at].weight = std::round(mix[at].weight);
        result.push_back({mix[at].weight, footprints[at]});
    }
    std::erase_if(mix, [](const WeightedSize& size) { return size.weight == 0; });
    if (mix.empty() || !is_close(mean_of(result).footprint, mean_of(bins).footprint)) return std::nullopt;
    return mix.size() == 1 ? SizeRule{mix.front().bytes} : SizeRule{mix};
}

}  // namespace

void SizeFit::apply(GroupSpec& group, const KeyFamily& family, double footprint) const {
    const auto keys = static_cast<double>(family.keys);
    group.type = family.traits.type;
    const auto shortest_distinct = static_cast<Bytes>(std::bit_width(*group.count) + 7) / 8;
    group.key_bytes = std::clamp<Bytes>(std::llround(family.key_bytes / keys), shortest_distinct, limits::string_bytes);
    group.elements =
        static_cast<std::uint64_t>(std::clamp(std::round(family.elements / keys), 1.0, double{UINT32_MAX}));

    // A cliff's keys may be larger or smaller than the rest of their family.
    Bins bins = family.sizes.means();
    if (const double usual = family.bytes / keys; !is_close(footprint, usual)) {
        for (auto& bin : bins) {
            const double growth = bin.footprint * (footprint / usual - 1);
            bin = {bin.keys, bin.footprint + growth, std::max(bin.value_bytes + growth, 0.0)};
        }
    }
    const double deviation = deviation_of(bins);
    if (deviation < notable_share * footprint ||
        deviation * std::sqrt(static_cast<double>(*group.count)) > tolerable_noise) {
        bins = {mean_of(bins)};
    }

    const auto footprint_of = [&](Bytes value_bytes, Bytes stated_bytes) {
        const Shape shape{.type = group.type,
                          .key_bytes = *group.key_bytes,
                          .value_bytes = value_bytes,
                          .stated_bytes = stated_bytes};
        return key_footprint(shape, family.traits.has_ttl, server.version->layout, server.allocator);
    };
    if (known == Census::Sizes::exact && !is_collection(group.type) &&
        bins.back().value_bytes <= limits::string_bytes) {
        const SizeSpelling lengths{[](const auto& bin) { return std::llround(bin.value_bytes); },
                                   [&](Bytes size) { return footprint_of(size, 0); }};
        if (const std::optional<SizeRule> rule = fit_mix(bins, lengths)) {
            group.value_bytes = *rule;
            return;
        }
    }
    const Bytes unstated = known == Census::Sizes::exact ? footprint_of(0, 1) - 1 : 0;
    const SizeSpelling totals{
        [&](const auto& bin) { return std::max<Bytes>(1, std::llround(bin.footprint) - unstated); },
        [&](Bytes size) { return size + unstated; }};
    group.bytes_per_key = fit_mix(bins, totals).value_or(totals.size_of(mean_of(bins)));
}

}  // namespace ttlsim
