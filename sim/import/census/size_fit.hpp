#pragma once

#include "import/census/census.hpp"
#include "server/config/settings.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// Gives groups sizes that add up to the memory of the keys that they stand for.
struct SizeFit {
    const Settings& server;
    Census::Sizes known;
    double tolerable_noise;  ///< in bytes: how far the draws from one group's mix may take its total

    /// For a group, already counted, of `family`'s keys, which take `footprint` on average. Strings keep their lengths
    /// where those give the right total, so that another server version lays them out anew.
    void apply(GroupSpec& group, const KeyFamily& family, double footprint) const;
};

}  // namespace ttlsim
