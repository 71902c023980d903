#pragma once

#include "run/result.hpp"
#include "run/sample/size.hpp"
#include "run/side_by_side.hpp"

namespace ttlsim {

/// Runs a valid scenario at its chosen_one_in(), and judges its expectations. Runs share nothing, so many can go side
/// by side. The workers serve the nodes of a cluster and the checks of a sample; they change no result.
Result simulate(const Scenario& scenario, const Workers& workers = {});

/// About how much of the simulator's own memory the run needs at least.
Bytes estimate_memory(const Scenario& scenario);

}  // namespace ttlsim
