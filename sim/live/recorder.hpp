#pragma once

#include <filesystem>

#include "run/run.hpp"

namespace ttlsim {

/// The scenario with one more client, the last, which polls INFO for the recording. Polling wakes a server, so the
/// model must be polled too.
Scenario with_poller(Scenario scenario);

/// How often that client polls.
Duration poll_period(const Scenario& scenario);

/// What the recorder needs to know beforehand.
struct Forecast {
    Duration duration{};                            ///< for the progress bar
    Duration time_limit{};                          ///< ends a run without a duration that has not drained
    std::size_t writes = 0;                         ///< about how many keys the clients will give a TTL
    Duration save_time_per_key{};                   ///< to which a child is slowed
    std::function<bool(const Series&)> has_enough;  ///< if given, ends the run as soon as it says so
};

struct Recording {
    /// Its scenario is the one to simulate: collections have the sizes that the server gave them.
    Result result;
    Duration server_cpu{};  ///< spent by the server's process during the run
};

/// Starts the binary, and runs on it in real time a scenario from with_poller(). Throws std::runtime_error.
Recording record(const Scenario& scenario, const std::filesystem::path& binary, const Forecast& forecast,
                 const Progress& progress = {});

}  // namespace ttlsim
