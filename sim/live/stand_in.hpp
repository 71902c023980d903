#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.hpp"

namespace ttlsim {

/// The nearest thing to a scenario that a private server can run. The model is then given the same.
struct StandIn {
    Scenario scenario;
    std::vector<std::string> notes;  ///< on what was changed
};

/// Throws InputError if there is none.
StandIn stand_in_for(Scenario scenario);

}  // namespace ttlsim
