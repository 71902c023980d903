#pragma once

#include "import/info.hpp"
#include "server/config/machine.hpp"

namespace ttlsim {

struct InfoFit {
    Machine machine;  ///< the reference machine, with the slowdown
    double expired_keys = 0;
    double expiry_cpu_s = 0;
    std::vector<std::string> doubts;  ///< reasons to trust it less
};

/// The slowdown at which the model's expiry cycle spends as long on a key as the server's did between two replies to
/// INFO. Throws InputError, with the reason, if they cannot tell.
InfoFit fit_slowdown(const Info& before, const Info& after);

}  // namespace ttlsim
