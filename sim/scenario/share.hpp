#pragma once

#include "scenario/scenario.hpp"

// The parts of a scenario that a smaller copy, a sample and the nodes of a cluster get.
namespace ttlsim {

/// Leaves a client that fraction of its rates and its limit.
void thin(ClientSpec& client, double fraction);

/// Leaves each group its fraction of the keys, and the group's clients as much of their rates and limits. Times stay.
Scenario share(Scenario scenario, const std::vector<double>& fractions);

/// A scenario in its own right, with `fraction` of the keys and of the room under maxmemory. Throws InputError for a
/// trace.
Scenario smaller_copy(const Scenario& scenario, double fraction);

}  // namespace ttlsim
