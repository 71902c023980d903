#pragma once

#include <vector>

#include "live/server_binary.hpp"

namespace ttlsim {

/// What a few snapshots of an idle server took, each list in rising order.
struct ForkReadings {
    std::vector<double> page_ns;         ///< the pause, for each resident page
    std::vector<double> bytes_a_second;  ///< of used_memory
};

/// The values are text that hardly compresses, so real data is seldom slower to save.
ForkReadings measure_fork(const ServerBinary& binary, int keys = 300'000);

}  // namespace ttlsim
