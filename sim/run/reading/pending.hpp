#pragma once

#include "run/result.hpp"
#include "server/server.hpp"
#include "workload/workload.hpp"

namespace ttlsim {

/// Puts together what the mechanisms have pending. Deaths and drains become warnings, and make the result `cut_short`.
/// What a writer that never stops has yet to do to memory makes it `unsettled`: the one rule by which `expect`,
/// `advise` and `solve` distrust the end of a run.
void note_pending(Result& result, const Workload& workload, const Server& server, const Reading& reading);

}  // namespace ttlsim
