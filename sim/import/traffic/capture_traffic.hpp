#pragma once

#include "import/census/key_plan.hpp"
#include "import/traffic/key_traffic.hpp"
#include "import/traffic/server_rates.hpp"

namespace ttlsim {

/// Turns a capture into clients, in two steps, since clients take their names from the groups.
class CaptureTraffic {
public:
    /// Finds the group that each kind of traffic goes to, and adds those that `plan` lacks.
    CaptureTraffic(const Capture& capture, const KindMap& kinds, KeyPlan& plan);

    /// Where INFO gives `rates`, they fix the total.
    std::vector<ClientSpec> clients(const Version& version, const ServerRates& rates, Assumptions& assumptions);

private:
    const Capture& capture_;
    KeyPlan& plan_;
    bool has_snapshot_;
    std::vector<std::pair<KeyTraffic, std::size_t>> traffic_;  ///< with its group
};

}  // namespace ttlsim
