#pragma once

#include "run/result.hpp"
#include "server/server.hpp"

namespace ttlsim {

/// The figures of the memory that the kernel sees, of children, and of the queues for replicas and subscribers.
void add_footprint(Summary& summary, const Server& server);

}  // namespace ttlsim
