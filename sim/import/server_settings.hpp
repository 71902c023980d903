#pragma once

#include "import/sources.hpp"
#include "scenario/scenario.hpp"

namespace ttlsim {

/// Fills in the server, the service and the machine that the sources describe. What a server reported while running
/// wins over its configuration file. Throws InputError for a value that a server would refuse, and for a product that
/// only answers as Redis does.
void import_settings(const Sources& sources, const ServerSources& server, Scenario& scenario, Assumptions& assumptions);

}  // namespace ttlsim
