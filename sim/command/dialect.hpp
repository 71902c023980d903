#pragma once

#include <climits>
#include <cstdint>

namespace ttlsim {

enum class Family : std::uint8_t { redis, valkey };

/// The first release of each family that has a command or an option.
struct Since {
    static constexpr int none = INT_MAX;

    int redis = 0;
    int valkey = 0;
};

/// Which commands and options a server knows, and how it words its errors. By default, all that any server knows.
struct Dialect {
    Family family = Family::redis;
    int release = Since::none;  ///< 808 for 8.8

    [[nodiscard]] bool has(Since feature) const {
        return release >= (family == Family::redis ? feature.redis : feature.valkey);
    }
};

}  // namespace ttlsim
