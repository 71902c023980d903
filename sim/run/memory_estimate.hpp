#pragma once

#include "scenario/scenario.hpp"

namespace ttlsim {

/// About how much of the simulator's own memory one Simulation needs at least.
Bytes least_memory(const Scenario& scenario);

}  // namespace ttlsim
