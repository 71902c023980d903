#pragma once

#include "run/result.hpp"
#include "run/sample/plan.hpp"

namespace ttlsim {

/// Widens a sample's errors by what it cannot see and its checks cannot either, so that they would agree with it.
void allow_for_blind_spots(Result& result, const Plan& plan);

}  // namespace ttlsim
