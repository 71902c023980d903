#pragma once

#include <span>

#include "run/result.hpp"

namespace ttlsim {

/// Gives a result its errors, from `checks`: runs of the same server with other seeds, at `coarser` times its N. All
/// are scaled up, and hold the scenario of the whole server.
void estimate_errors(Result& result, std::span<const Result> checks);

}  // namespace ttlsim
