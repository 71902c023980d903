#include "workload/zipf.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ttlsim {
namespace {

constexpr std::uint64_t rank_to_width = 128;

}  // namespace

double zipf_weight(double from_rank, double to_rank, double exponent) {
    double weight = 0;
    while (from_rank < to_rank) {
        const double rank = std::floor(from_rank);
        const double width = std::max(1.0, std::floor(rank / rank_to_width));
        const double next = std::min(to_rank, rank + width);
        weight += (next - from_rank) * std::pow((rank + std::ceil(next) + 1) / 2, -exponent);
        from_rank = next;
    }
    return weight;
}

std::vector<RankBand> rank_bands(std::uint64_t count) {
    std::vector<RankBand> bands;
    for (std::uint64_t start = 0; start < count; start += bands.back().keys) {
        const std::uint64_t width = std::clamp<std::uint64_t>(start / rank_to_width, 1, count - start);
        bands.push_back({start, width, start, width});
    }
    return bands;
}

std::vector<double> zipf_chances(std::span<const RankBand> bands, double exponent, double stands_for) {
    std::vector<double> chances;
    chances.reserve(bands.size());
    for (const RankBand& band : bands) {
        const double from = static_cast<double>(band.first_rank) * stands_for;
        const double to = static_cast<double>(band.first_rank + band.ranks) * stands_for;
        chances.push_back(zipf_weight(from, to, exponent) * static_cast<double>(band.keys) /
                          static_cast<double>(band.ranks));
    }
    const double sum = std::accumulate(chances.begin(), chances.end(), 0.0);
    for (double& chance : chances) chance /= sum;
    return chances;
}

Zipf::Zipf(std::span<const RankBand> bands, double exponent, double stands_for)
    : bands_(zipf_chances(bands, exponent, stands_for)) {
    for (const RankBand& band : bands) starts_.push_back(band.first_index);
    starts_.push_back(bands.back().first_index + bands.back().keys);
}

}  // namespace ttlsim
