#include "workload/sizes.hpp"

#include <algorithm>
#include <cmath>

namespace ttlsim {
namespace {

constexpr Bytes most_sizes = 256;

std::vector<WeightedSize> sizes_of(UniformSize range) {
    const Bytes span = range.high - range.low + 1;
    const Bytes count = std::min(span, most_sizes);
    std::vector<WeightedSize> sizes;
    for (Bytes part = 0; part < count; ++part) sizes.push_back({range.low + (2 * part + 1) * span / (2 * count)});
    return sizes;
}

std::vector<WeightedSize> sizes_of(LogNormalSize shape) {
    constexpr double deviations = 5;
    // The server's limit on a string, unless the sizes are plainly those of larger collections.
    const double largest = std::max(512.0 * 1024 * 1024, 16.0 * static_cast<double>(shape.median));
    std::vector<WeightedSize> sizes;
    for (Bytes part = 0; part < most_sizes; ++part) {
        const double z = deviations * (static_cast<double>(2 * part + 1) / most_sizes - 1);
        const double size = static_cast<double>(shape.median) * std::exp(shape.sigma * z);
        const Bytes bytes = std::llround(std::clamp(size, 1.0, largest));
        if (sizes.empty() || sizes.back().bytes != bytes) sizes.push_back({bytes, 0});
        sizes.back().weight += std::exp(-z * z / 2);
    }
    return sizes;
}

}  // namespace

std::vector<WeightedSize> weighted_sizes(const SizeRule& rule) {
    if (const auto* size = std::get_if<Bytes>(&rule)) return {{*size}};
    if (const auto* range = std::get_if<UniformSize>(&rule)) return sizes_of(*range);
    if (const auto* spread = std::get_if<LogNormalSize>(&rule)) return sizes_of(*spread);
    return std::get<std::vector<WeightedSize>>(rule);
}

void resize(SizeRule& rule, const std::function<Bytes(Bytes)>& resized) {
    if (auto* size = std::get_if<Bytes>(&rule)) *size = resized(*size);
    if (auto* range = std::get_if<UniformSize>(&rule)) *range = {resized(range->low), resized(range->high)};
    if (auto* spread = std::get_if<LogNormalSize>(&rule)) spread->median = resized(spread->median);
    if (auto* choices = std::get_if<std::vector<WeightedSize>>(&rule)) {
        for (WeightedSize& choice : *choices) choice.bytes = resized(choice.bytes);
    }
}

double mean_size(const SizeRule& rule) {
    double weights = 0, sum = 0;
    for (const auto& [bytes, weight] : weighted_sizes(rule)) {
        weights += weight;
        sum += weight * static_cast<double>(bytes);
    }
    return sum / weights;
}

}  // namespace ttlsim
