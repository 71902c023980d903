#pragma once

#include <string>
#include <vector>

#include "run/result.hpp"

namespace ttlsim {

/// A sentence on a kill, with what filled the memory; empty if there was none.
std::string describe_kill(const Result& result);

/// Sentences on the memory that the kernel sees, the limit that it calls for, and connections that were cut off.
std::vector<std::string> memory_findings(const Result& result);

/// Which node of a cluster fills first, or is fullest; empty for one server.
std::string describe_nodes(const Result& result);

}  // namespace ttlsim
