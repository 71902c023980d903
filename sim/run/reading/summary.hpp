#pragma once

#include "run/result.hpp"
#include "server/server.hpp"
#include "workload/workload.hpp"

namespace ttlsim {

/// The figures and warnings of a run that ended at `end`: all of its result but the series and the expectations.
Result summarize(const Scenario& scenario, const Workload& workload, const Server& server, Instant end);

}  // namespace ttlsim
