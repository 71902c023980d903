#pragma once

#include "run/sample/plan.hpp"

namespace ttlsim {

/// The scenario of one server, with the keys and the traffic that its sample has, and with their weights. It
/// takes another `seed`, but not for a group that is whole: that draws what it does in the whole run, and has no error.
/// Throws InputError if some piece of work would become too long for the clock.
Scenario sample_of(const Scenario& scenario, const Plan& plan, std::uint64_t seed);

}  // namespace ttlsim
