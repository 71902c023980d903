#pragma once

#include "run/gate/condition.hpp"

namespace ttlsim {

/// Whether a whole run might judge the condition otherwise than this sample does. Rare events count: a sample that
/// comes near its limit without an eviction, a refusal or a kill has not shown that there is none.
bool is_blurred(const Condition& condition, const Result& sample);

}  // namespace ttlsim
