#include "core/histogram.hpp"

#include <cmath>
#include <numeric>

namespace ttlsim {

void Histogram::merge(const Histogram& other) {
    bins_.resize(std::max(bins_.size(), other.bins_.size()));
    for (std::size_t bin = 0; bin < other.bins_.size(); ++bin) bins_[bin] += other.bins_[bin];
    largest_ = std::max(largest_, other.largest_);
}

void Histogram::discount(double share) {
    // What rounding takes from one bin goes to the next.
    double owed = 0;
    for (std::int64_t& count : bins_) {
        owed += share * static_cast<double>(count);
        count = static_cast<std::int64_t>(owed);
        owed -= static_cast<double>(count);
    }
}

std::int64_t Histogram::count() const {
    return std::accumulate(bins_.begin(), bins_.end(), std::int64_t{0});
}

std::optional<std::int64_t> Histogram::quantile(double share, const Histogram& censored) const {
    std::int64_t at_risk = count() + censored.count();
    double beyond = 1;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
        beyond *= 1 - static_cast<double>(bins_[bin]) / static_cast<double>(at_risk);
        if (beyond <= 1 - share) return std::min(middle_of(bin), largest_);
        at_risk -= bins_[bin] + (bin < censored.bins_.size() ? censored.bins_[bin] : 0);
    }
    return std::nullopt;
}

std::optional<std::int64_t> Histogram::quantile(double share) const {
    const std::int64_t seen = count();
    std::int64_t rank = std::max<std::int64_t>(1, std::llround(std::ceil(share * static_cast<double>(seen))));
    if (rank == seen) return largest_;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
        rank -= bins_[bin];
        if (rank <= 0) return std::min(middle_of(bin), largest_);
    }
    return std::nullopt;
}

std::int64_t Histogram::middle_of(std::size_t bin) {
    const std::size_t dropped = std::max<std::size_t>(bin >> precision_bits, 1) - 1;
    const std::size_t lowest = (bin - (dropped << precision_bits)) << dropped;
    return static_cast<std::int64_t>(lowest + (std::size_t{1} << dropped) / 2);
}

}  // namespace ttlsim
