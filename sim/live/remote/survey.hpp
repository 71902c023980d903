#pragma once

#include <vector>

#include "live/remote/key_survey.hpp"
#include "live/remote/server_url.hpp"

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

struct ClusterShard {
    ServerUrl primary;
    int first_slot = 0;
    int slots = 0;
    bool is_asked = false;  ///< the node that answered is its primary, or one of its replicas
};

/// The shards that serve slots, in the order of those, from a reply to CLUSTER NODES by the node at `asked`.
std::vector<ClusterShard> parse_shards(std::string_view nodes, const ServerUrl& asked);

}  // namespace ttlsim
