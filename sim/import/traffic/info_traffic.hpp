#pragma once

#include <vector>

#include "import/census/key_plan.hpp"
#include "import/traffic/server_rates.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {

/// Clients for a server of which there is no capture: a writer for each flowing group, which holds it as it is, and,
/// where INFO gives `rates`, its growth, its reads and its other commands.
std::vector<ClientSpec> infer_traffic(KeyPlan& plan, const Settings& server, const ServerRates& rates,
                                      Assumptions& assumptions);

/// The client that holds a flowing group as it is.
ClientSpec writer_for(KeyPlan& plan, std::size_t group);

/// Clients that replace the fields of hashes as they die.
void add_field_writers(KeyPlan& plan, const Settings& server, std::vector<ClientSpec>& clients);

}  // namespace ttlsim
