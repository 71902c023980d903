#include "live/remote/survey.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "core/error.hpp"
#include "live/remote/cluster_map.hpp"
#include "live/remote/watch.hpp"

namespace ttlsim {
namespace {

/// Asks by name, so that no password is sent back.
std::vector<Directive> read_config(RemoteServer& server) {
    std::vector<Directive> directives;
    for (const Setting& setting : settings_table()) {
        if (setting.origin != Setting::Origin::config) continue;
        const WireReply reply = server.call({"CONFIG", "GET", setting.name});
        if (reply->type != REDIS_REPLY_ARRAY) break;
        if (reply->elements == 2 && reply->element[1]->type == REDIS_REPLY_STRING) {
            directives.push_back(
                {std::string(setting.name), std::string(text_of(*reply->element[1])), server.address()});
        }
    }
    return directives;
}

/// Only a server that holds its keys has any to give.
void check_serves_keys(const RemoteServer& server, const Info& info) {
    if (info.text("redis_mode") == "sentinel" || info.text("server_mode") == "sentinel") {
        throw InputError(fmt::format("{} is a Sentinel, which has no keys; give the URL of a server that it watches",
                                     server.address()));
    }
    if (info.text("loading") == "1" || (info.text("master_sync_in_progress") == "1" && info.dbsize() == 0))
        server.fail("is still loading its keys; try again when it has finished");
}

struct Visit {
    Visit(const ServerUrl& to, const TlsFiles& tls) : url(to), server(to, tls) {
        sample.info = server.info("all");
        check_serves_keys(server, sample.info);
        sample.config = read_config(server);
        if (sample.config.empty())
            sample.assumptions.emplace_back("CONFIG GET is not allowed, so settings come from INFO.");
        // Or else a cluster's replica sends every lookup on to its primary.
        if (is_clustered() && sample.info.text("role") == "slave") server.call({"READONLY"});
    }

    [[nodiscard]] bool is_clustered() const { return sample.info.text("cluster_enabled") == "1"; }

    ServerUrl url;
    RemoteServer server;
    ServerSurvey sample;
};

std::vector<Visit> visit_servers(const SurveyPlan& plan) {
    Visit first(plan.url, plan.tls);
    if (plan.whole_cluster && !first.is_clustered())
        throw InputError(fmt::format("--cluster: {} is not a node of a cluster", first.server.address()));
    std::vector<ClusterShard> shards;
    if (first.is_clustered()) {
        const WireReply nodes = first.server.call({"CLUSTER", "NODES"});
        if (nodes->type == REDIS_REPLY_STRING) shards = parse_shards(text_of(*nodes), plan.url);
    }
    if (plan.whole_cluster && shards.empty())
        first.server.fail("does not list its shards; --cluster needs CLUSTER NODES, and slots that are served");

    std::vector<Visit> visits;
    const auto own = std::ranges::find_if(shards, &ClusterShard::is_asked);
    if (!plan.whole_cluster) {
        first.sample.shards = static_cast<int>(shards.size());
        first.sample.slots = own != shards.end() ? own->slots : 0;
        visits.push_back(std::move(first));
        return visits;
    }
    for (const ClusterShard& shard : shards) visits.emplace_back(shard.primary, plan.tls).sample.slots = shard.slots;
    return visits;
}

void watch(std::vector<Visit>& visits, const SurveyPlan& plan, const Progress& progress, Sources& sources) {
    std::vector<Watched> watched;
    watched.reserve(visits.size());
    for (Visit& visit : visits) watched.push_back({visit.server, {visit.url, plan.tls}});
    Capture capture;
    const std::string trouble = watch_servers(watched, plan.watch, progress, capture);
    if (!trouble.empty()) visits.front().sample.assumptions.push_back(trouble);
    if (capture.seconds() >= 0.9 * std::min(to_seconds(plan.watch) / 2, 1.0)) sources.capture = std::move(capture);
}

}  // namespace

void survey_servers(const SurveyPlan& plan, const Progress& progress, Sources& sources) {
    std::vector<Visit> visits = visit_servers(plan);
    if (plan.takes_rates) {
        for (Visit& visit : visits) visit.sample.earlier = visit.server.info("all");
        const WallClock::time_point start = WallClock::now();
        if (plan.watch > Duration{}) watch(visits, plan, progress, sources);
        // Without a capture, the counters are all there is, so they get longer.
        const bool was_denied = !sources.capture && plan.watch > Duration{};
        std::this_thread::sleep_until(
            start +
            std::max<Duration>(std::chrono::seconds{1},
                               was_denied ? std::min<Duration>(plan.watch, std::chrono::seconds{10}) : Duration{}));
    }
    for (double done = 0; Visit & visit : visits) {
        visit.sample.info = visit.server.info("all");
        const auto report = [&](double share) { progress((done + share) / static_cast<double>(visits.size())); };
        if (plan.bounds.keys > 0) survey_keys(visit.server, plan.bounds, report, visit.sample);
        sources.samples.push_back(std::move(visit.sample));
        ++done;
    }
}

}  // namespace ttlsim
