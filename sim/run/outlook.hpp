#pragma once

#include <optional>
#include <string>

#include "run/result.hpp"

namespace ttlsim {

/// Why a run says too little of what follows it.
struct Unsettled {
    std::string cause;                 ///< a clause: "memory is still rising when the run ends"
    std::optional<Duration> deciding;  ///< a duration that would show more; none if memory rises for ever
};

/// The one rule by which `expect`, `advise` and `solve` distrust the end of a run: a writer that never stops has not
/// yet brought memory to its level or to its limit. It needs the result's series.
std::optional<Unsettled> unsettled(const Result& result);

}  // namespace ttlsim
