#include "import/census/size_histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ttlsim {

void SizeHistogram::add(Bytes footprint, Bytes value_bytes) {
    // Sixteen bins to each doubling.
    const auto bytes = static_cast<std::size_t>(footprint);
    const auto shift = static_cast<std::size_t>(std::bit_width(bytes >> 5U));
    const std::size_t index = 16 * shift + (bytes >> shift);
    if (index >= sums_.size()) sums_.resize(index + 1);
    Bin& bin = sums_[index];
    bin.keys += 1;
    bin.footprint += static_cast<double>(footprint);
    bin.value_bytes += static_cast<double>(value_bytes);
}

void SizeHistogram::absorb(const SizeHistogram& other) {
    sums_.resize(std::max(sums_.size(), other.sums_.size()));
    for (std::size_t index = 0; index < other.sums_.size(); ++index) {
        sums_[index].keys += other.sums_[index].keys;
        sums_[index].footprint += other.sums_[index].footprint;
        sums_[index].value_bytes += other.sums_[index].value_bytes;
    }
}

std::vector<SizeHistogram::Bin> SizeHistogram::means() const {
    std::vector<Bin> bins;
    for (const Bin& sum : sums_) {
        if (sum.keys > 0) bins.push_back({sum.keys, sum.footprint / sum.keys, sum.value_bytes / sum.keys});
    }
    return bins;
}

std::vector<double> SizeHistogram::quantiles(int steps) const {
    double keys = 0;
    for (const Bin& sum : sums_) keys += sum.keys;
    std::vector<double> found;
    double passed = 0;
    for (const Bin& bin : means()) {
        passed += bin.keys;
        while (static_cast<double>(found.size()) * keys <= passed * steps) found.push_back(std::round(bin.footprint));
    }
    return found;
}

}  // namespace ttlsim
