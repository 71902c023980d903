#pragma once

#include <optional>

#include "scenario/scenario.hpp"

namespace ttlsim {

/// How the traffic of a server repeats itself in the long run.
struct Routine {
    double quiet_from_s = 0;  ///< all that happens only once is over
    double memory_s = 0;      ///< after so long, the keys no longer show how they began
    Duration period{};        ///< 0 if the traffic is even
};

/// From the scenario of one server, which has a duration. None unless everything in it is known to level off: a short
/// run cannot show a slow drift, so this errs on the side of none.
std::optional<Routine> routine_of(const Scenario& scenario);

}  // namespace ttlsim
