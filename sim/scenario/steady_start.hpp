#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.hpp"

// A server that has been running starts in the state that its traffic leads to.
namespace ttlsim {

/// Gives the steady groups of one server what the scenario leaves open: the lengths of their collections, and their
/// dead keys. Those that traffic refills then give way until they fit maxmemory, if the server evicts.
Scenario started_steadily(Scenario node);

/// Whether a client was writing to the server before the run began.
bool has_been_written(const Scenario& scenario);

/// The default of repl-backlog-used.
inline Bytes usual_backlog(const Scenario& scenario) {
    return scenario.server.replicas > 0 && has_been_written(scenario) ? scenario.server.repl_backlog_size : 0;
}

/// A sentence on each steady group whose preloaded keys are not those that its traffic keeps.
std::vector<std::string> disagreements_at_start(const Scenario& scenario);

}  // namespace ttlsim
