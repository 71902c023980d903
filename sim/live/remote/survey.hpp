#pragma once

#include "live/remote/key_survey.hpp"

namespace ttlsim {

struct SurveyPlan {
    ServerUrl url;
    TlsFiles tls;
    SurveyBounds bounds;
    bool whole_cluster = false;  ///< every primary, and not just the server at `url`
    bool takes_rates = true;     ///< from two INFO dumps
    Duration watch{};            ///< how long to capture MONITOR between them
};

/// Adds what the user's live servers show to `sources`, with commands that only read. INFO is the one that it needs.
/// Throws InputError for a server that holds no keys by its nature, and std::runtime_error for trouble with one.
void survey_servers(const SurveyPlan& plan, const Progress& progress, Sources& sources);

struct Watched {
    RemoteServer& control;  ///< asks how the server fares
    RemoteServer monitor;   ///< good for nothing else afterwards
};

/// Captures MONITOR on all the servers at once, for `length` or until one falls behind. Gives a sentence if it was
/// denied or cut short.
std::string watch_servers(std::span<Watched> servers, Duration length, const Progress& progress, Capture& capture);

}  // namespace ttlsim
