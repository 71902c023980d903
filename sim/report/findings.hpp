#pragma once

#include <string>
#include <vector>

#include "run/result.hpp"
#include "scenario/scenario.hpp"

namespace ttlsim {

/// What happened and what limited the reclaim, in a few plain sentences drawn from the run's own figures.
/// Warnings are not among them. The caller escapes the text.
std::vector<std::string> findings(const Result& result);

/// That the result is a sample, how to read its errors, and what it cannot give. Empty for a whole run.
std::string describe_sampling(const Result& result);

/// The server and the machine in a line: "redis-8.8, hz 10, no maxmemory, machine reference".
std::string describe_setup(const Scenario& scenario);

/// What a reader should know before acting on this scenario's figures: which of them rest on a fit, or on no binary.
std::string caveats(const Scenario& scenario);

}  // namespace ttlsim
