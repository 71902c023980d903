#pragma once

#include "run/result.hpp"
#include "server/state.hpp"

namespace ttlsim {

/// How long after their deadline `share` of the keys were gone, in seconds. A key that is still dead at `end` is known
/// only to take longer than it has so far, and counts as that. None if too many have outlasted every key that went.
Figure reclaim_lag_s(const ServerState& state, Deadline end, double share);

}  // namespace ttlsim
