#pragma once

#include "run/result.hpp"
#include "server/server.hpp"
#include "workload/workload.hpp"

namespace ttlsim {

/// Gives a result that has its scenario the figures and warnings of that reading: all but the series and the
/// expectations. A sample also gets the part of its errors that its long ticks cause.
void summarize(Result& result, const Workload& workload, const Server& server, const Reading& reading);

}  // namespace ttlsim
