#pragma once

#include <cmath>
#include <cstdint>

#include <boost/math/tools/roots.hpp>

namespace ttlsim {

/// What picks do to a key, each as a share of all picks, and what else ends its life.
struct KeyLife {
    double creating = 0;  ///< those that store a key that is not there
    double renewing = 0;  ///< those that start the TTL of a present key anew
    double deleting = 0;
    double ttl_s = 0;   ///< 0 for none
    double idle_s = 0;  ///< it is evicted once nothing has picked it for this long; 0 for never

    /// The share of the time that a key exists, if it is picked at this rate.
    [[nodiscard]] double presence(double picks_per_s) const {
        // A life ends with a delete, or with a time that passes without a pick that starts it anew.
        const auto deaths_per_s = [&](double restarting, double time_s) {
            const double disturbed = (restarting + deleting) * picks_per_s;
            const double timeouts = time_s == 0      ? 0
                                    : disturbed == 0 ? 1 / time_s
                                                     : disturbed / std::expm1(disturbed * time_s);
            return deleting * picks_per_s + timeouts;
        };
        // More keys than their TTL allows must have had a longer one.
        const double by_ttl =
            std::min(deaths_per_s(renewing, ttl_s), idle_s > 0 ? deleting * picks_per_s + 1 / idle_s : HUGE_VAL);
        const double created = creating * picks_per_s;
        return created == 0 ? 0 : created / (created + std::max(by_ttl, deaths_per_s(1 - deleting, idle_s)));
    }
};

/// LRU evicts a key that has been idle for some time, which is nearly the same for all (Che, Tung and Wang, 2002). This
/// is the time with which `keys` are present, if `present(idle_s)` can come to that, and picks come at this rate.
template <typename Present>
double characteristic_time_s(const Present& present, double keys, double picks_per_s) {
    constexpr int bits = 36;
    std::uintmax_t most_steps = 1000;
    const auto surplus = [&](double idle_s) { return present(idle_s) - keys; };
    return boost::math::tools::bracket_and_solve_root(surplus, keys / picks_per_s, 2.0, true,
                                                      boost::math::tools::eps_tolerance<double>(bits), most_steps)
        .second;
}

}  // namespace ttlsim
