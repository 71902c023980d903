#pragma once

#include <span>

#include "run/result.hpp"

// From the run of a sample to the result of the whole.
namespace ttlsim {

/// Multiplies each figure as its row says.
void scale_up(Result& result);

/// Makes null the figures that the sample is too coarse to give, and says why.
void drop_unresolved(Result& result);

/// Gives a result its errors, from `checks`: runs of the same server with other seeds, at `coarser` times its N. All
/// are scaled up, and hold the scenario of the whole server.
void estimate_errors(Result& result, std::span<const Result> checks);

}  // namespace ttlsim
