#pragma once

#include "run/result.hpp"
#include "server/server.hpp"
#include "workload/workload.hpp"

namespace ttlsim {

/// Puts together what the mechanisms have pending. Deaths and drains become warnings, and make the result `cut_short`.
/// The rest is its `motion`.
void note_pending(Result& result, const Workload& workload, const Server& server, const Reading& reading);

}  // namespace ttlsim
