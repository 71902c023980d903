#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <stdexcept>

#include "core/units.hpp"

namespace ttlsim {

/// Called often, with a guess at the share of the run that is done. It may throw, to abandon the run.
using Progress = std::function<void(double share_done)>;

/// What a Progress throws when the user has had enough.
struct Interrupted : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class RoomyRuns;

/// What a batch of runs may use.
struct Workers {
    unsigned jobs = 1;
    Bytes memory = std::numeric_limits<Bytes>::max();  ///< runs overlap only while their estimates fit in this
    Progress progress;  ///< of the whole batch; called on the caller's thread alone, and may throw to abandon it
    RoomyRuns* roomy_runs = nullptr;  ///< if runs may stand for one another
};

struct Job {
    Bytes memory = 0;
    std::function<void(const Progress&)> run;
};

/// Makes and does `count` jobs, on the workers' threads if there are several. If jobs fail, the failure with the lowest
/// index is thrown, whatever the number of threads.
void side_by_side(std::size_t count, const std::function<Job(std::size_t)>& job_at, const Workers& workers);

}  // namespace ttlsim
