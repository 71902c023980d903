#pragma once

#include "import/sources.hpp"

// What the sources show of a managed service. `info` may be null.
namespace ttlsim {

/// By INFO's fields, by the host's name, or by settings that only it has. Null for none.
const Service* recognise_service(const Conf& conf, const Info* info);

/// Azure evicts at maxmemory less its two reserves.
void take_reserves(const Conf& conf, const Info* info, Settings& settings, Assumptions& assumptions);

/// The node type that has this maxmemory. None without one.
std::optional<ServicePlan> plan_of(const Service& service, const Settings& settings, Assumptions& assumptions);

}  // namespace ttlsim
