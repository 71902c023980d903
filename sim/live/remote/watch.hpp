#pragma once

#include "import/traffic/capture.hpp"
#include "live/remote/remote_server.hpp"
#include "run/run.hpp"

namespace ttlsim {

struct Watched {
    RemoteServer& control;  ///< asks how the server fares
    RemoteServer monitor;   ///< good for nothing else afterwards
};

/// Captures MONITOR on all the servers at once, for `length` or until one falls behind. Gives a sentence if it was
/// denied or cut short.
std::string watch_servers(std::span<Watched> servers, Duration length, const Progress& progress, Capture& capture);

}  // namespace ttlsim
