#pragma once

#include "import/census/key_plan.hpp"
#include "import/traffic/server_rates.hpp"

namespace ttlsim {

/// Clients that send what the capture shows. Adds the groups that `plan` lacks, and settles their names, which the
/// clients take. Where INFO gives `rates`, they fix the total.
std::vector<ClientSpec> fit_capture(const Capture& capture, const KindMap& kinds, KeyPlan& plan, const Settings& server,
                                    const ServerRates& rates, Assumptions& assumptions);

}  // namespace ttlsim
