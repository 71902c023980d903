#pragma once

#include "run/result.hpp"

// From the run of a sample to the result of the whole.
namespace ttlsim {

/// Multiplies each figure as its row says.
void scale_up(Result& result);

/// Makes null the figures that the sample is too coarse to give, and says why.
void drop_unresolved(Result& result);

}  // namespace ttlsim
