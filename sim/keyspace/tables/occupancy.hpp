#pragma once

#include <algorithm>
#include <array>
#include <cmath>

// What to expect of a hash table whose keys fall into buckets at random, `load` of them to a bucket.
namespace ttlsim {

/// The share of buckets that hold a key.
inline double occupied_share(double load) {
    return -std::expm1(-load);
}

/// The share of keys that find their bucket occupied, as an empty array is filled.
inline double chained_share(double load) {
    return load > 0 ? 1 - occupied_share(load) / load : 0;
}

/// The overflow buckets of a seven-slot bucket: a chain of m > 7 keys has ceil((m - 7) / 6).
inline double overflow_buckets(double load) {
    double chance = std::exp(-load);
    double expected = 0;
    for (int keys = 1; keys < load || chance > 1e-7; ++keys) {
        chance *= load / keys;
        const int overflow = keys > 7 ? (keys - 2) / 6 : 0;
        expected += chance * overflow;
    }
    return expected;
}

/// The same, read off a table, for those who ask at every command. It stays level past a load of 16.
inline double tabulated_overflow(double load) {
    constexpr std::size_t steps = 32;
    static const auto values = [] {
        std::array<double, 16 * steps + 1> all{};
        for (std::size_t at = 0; at < all.size(); ++at) all[at] = overflow_buckets(static_cast<double>(at) / steps);
        return all;
    }();
    const double place = std::min(load * steps, static_cast<double>(values.size() - 2));
    const auto below = static_cast<std::size_t>(place);
    return values[below] + (place - static_cast<double>(below)) * (values[below + 1] - values[below]);
}

}  // namespace ttlsim
