#pragma once

#include "scenario/scenario.hpp"

namespace ttlsim {

/// A smaller copy: key counts, rates, command limits and the room under maxmemory are multiplied by `fraction`, and
/// times stay as they are. Throws InputError for a trace, which has no such measure.
Scenario share(Scenario scenario, double fraction);

}  // namespace ttlsim
