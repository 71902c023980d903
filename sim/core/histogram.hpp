#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace ttlsim {

/// Counts of non-negative values. Exact below 128, and within 0.8% above.
class Histogram {
public:
    void add(std::int64_t value, std::int64_t times = 1) {
        const std::size_t bin = bin_of(static_cast<std::uint64_t>(value));
        if (bin >= bins_.size()) [[unlikely]] {
            bins_.resize(bin + 1);
        }
        bins_[bin] += times;
        largest_ = std::max(largest_, value);
    }

    void merge(const Histogram& other);

    /// Lets the values so far count for only `share` as much as those to come.
    void discount(double share);

    [[nodiscard]] std::int64_t count() const;

    /// The least value that `share` of all values do not exceed. Empty if there is none.
    [[nodiscard]] std::optional<std::int64_t> quantile(double share) const;

    /// The same by Kaplan and Meier's estimate, where more values are known only to exceed those of `censored`. Empty
    /// if the answer is beyond every value that is known.
    [[nodiscard]] std::optional<std::int64_t> quantile(double share, const Histogram& censored) const;

private:
    static constexpr int precision_bits = 6;

    static std::size_t bin_of(std::uint64_t value) {
        const int dropped = 63 - precision_bits - std::countl_zero(value | (1U << precision_bits));
        return (static_cast<std::size_t>(dropped) << precision_bits) + (value >> dropped);
    }

    static std::int64_t middle_of(std::size_t bin);

    std::vector<std::int64_t> bins_;
    std::int64_t largest_ = 0;
};

}  // namespace ttlsim
