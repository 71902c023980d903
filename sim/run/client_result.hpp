#pragma once

#include "run/result.hpp"
#include "workload/client.hpp"

namespace ttlsim {

/// The figures of a client, whichever server it talked to.
ClientResult client_result(const Client& client);

/// When a write of one of the clients was first refused.
Figure first_refusal_s(std::span<const Client> clients);

/// None if there was no read.
inline Figure hit_rate(double hits, double misses) {
    return hits + misses > 0 ? Figure(hits / (hits + misses)) : Figure();
}

}  // namespace ttlsim
