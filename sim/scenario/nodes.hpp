#pragma once

#include "scenario/scenario.hpp"

namespace ttlsim {

/// A scenario for each of a cluster's primaries, in the order of `shards`, or else for the one server; each as
/// started_steadily() gives it. The node of a key with a fixed name has a further group and client for the commands on
/// it, which are `part_of` the cluster's.
std::vector<Scenario> nodes_of(const Scenario& scenario);

}  // namespace ttlsim
