#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "run/result.hpp"
#include "run/sample/plan.hpp"

namespace ttlsim {

/// Runs of one server that never felt their maxmemory or machine.memory. Each stands for the same run under any other
/// limits that it would not feel, so a search for a limit makes few runs of its own.
class RoomyRuns {
public:
    /// The result of the plan's `sample`, from a run that is known or else from `run`. Thread-safe.
    Result recall_or(const Scenario& sample, const Plan& plan, const std::function<Result()>& run);

    /// Makes the runs since the last call known. Until then they are not, or threads would decide which run is used.
    void end_round();

private:
    std::map<std::string, Result> known_, new_;
    std::mutex mutex_;
};

}  // namespace ttlsim
