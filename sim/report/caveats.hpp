#pragma once

#include <string>

#include "scenario/scenario.hpp"

namespace ttlsim {

/// What a reader should know before acting on this scenario's figures: which of them rest on a fit, or on no binary.
std::string caveats(const Scenario& scenario);

}  // namespace ttlsim
