#include "import/sources.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ttlsim {
namespace {

bool has_clock(const Info& info) {
    return info.text("uptime_in_seconds") || info.text("server_time_usec");
}

void check_are_shards(const std::vector<ServerSources>& servers, bool is_cluster) {
    std::map<std::string_view, const Info*> by_history;
    for (const ServerSources& server : servers) {
        const Info& first = *servers.front().info();
        const Info& info = *server.info();
        if (!is_cluster && &info != &first &&
            (info.text("cluster_enabled") != "1" || first.text("cluster_enabled") != "1")) {
            throw InputError(fmt::format(
                "{} two servers, or one across a restart, since run_id differs; --cluster takes them as shards",
                first.source == info.source ? first.source + ": this file holds"
                                            : fmt::format("{} and {} are from", first.source, info.source)));
        }
        const auto history = info.text("master_replid");
        if (history && !by_history.emplace(*history, &info).second) {
            throw InputError(fmt::format("{} and {}: a primary and its replica hold the same keys; give one",
                                         by_history[*history]->source, info.source));
        }
    }
}

/// Dumps without a run_id are taken to be of the first server.
void add_info(std::vector<ServerSources>& servers, Info info) {
    const auto is_same = [&](const ServerSources& server) {
        const auto run = server.info()->text("run_id");
        return !run || run == info.text("run_id").value_or(*run);
    };
    auto server = std::ranges::find_if(servers, is_same);
    if (server == servers.end()) {
        server = servers.insert(server, {.name = std::filesystem::path(info.source).stem().string()});
    } else if (server->info()->source == info.source && !(has_clock(info) && has_clock(*server->info()))) {
        throw InputError(fmt::format(
            "{}: this file holds two servers, or two dumps without their times; save the whole of INFO", info.source));
    }
    server->infos.push_back(std::move(info));
}

}  // namespace

std::optional<UnixTime> ServerSources::time_zero() const {
    constexpr double year_2200 = 7.26e15;
    if (rdb) return rdb->created();
    const Info* dated = survey ? &survey->info : info();
    const std::optional<double> micros = dated != nullptr ? dated->number("server_time_usec") : std::nullopt;
    if (!micros || *micros > year_2200) return std::nullopt;
    return UnixTime{Millis{static_cast<std::int64_t>(*micros / 1000)}};
}

int ServerSources::slots() const {
    if (survey && survey->slots > 0) return survey->slots;
    return rdb ? rdb->cluster_slots() : 0;
}

std::vector<ServerSources> sort_by_server(Sources& sources) {
    std::vector<ServerSources> servers;
    for (ServerSurvey& survey : sources.surveys) {
        ServerSources& server = servers.emplace_back(ServerSources{.name = survey.info.source, .infos = {survey.info}});
        if (survey.earlier) server.infos.push_back(*survey.earlier);
        server.survey = std::move(survey);
    }
    for (Info& info : sources.infos) add_info(servers, std::move(info));
    check_are_shards(servers, sources.is_cluster);
    for (ServerSources& server : servers) {
        std::ranges::stable_sort(server.infos, {}, [](const Info& dump) {
            return std::pair(dump.number("uptime_in_seconds"), dump.number("server_time_usec"));
        });
    }

    if (!sources.rdbs.empty() && servers.size() > 1 && servers.size() != sources.rdbs.size()) {
        throw InputError(fmt::format("there are {} shards but {} RDB files; give one for each, in the same order",
                                     servers.size(), sources.rdbs.size()));
    }
    servers.resize(std::max({servers.size(), sources.rdbs.size(), std::size_t{1}}));
    std::set<std::filesystem::path> paths;
    for (auto server = servers.begin(); const std::filesystem::path& path : sources.rdbs) {
        if (!paths.insert(std::filesystem::absolute(path).lexically_normal()).second)
            throw InputError(fmt::format("{}: is given twice", path.string()));
        server->rdb = std::make_unique<RdbFile>(path);
        if (!server->survey) server->name = path.stem().string();
        ++server;
    }
    // Files are often all called dump.rdb.
    std::set<std::string> names;
    for (ServerSources& server : servers) names.insert(server.name = printable(server.name));
    if (names.size() < servers.size() || names.contains("")) {
        for (int number = 0; ServerSources & server : servers) server.name = std::to_string(++number);
    }
    return servers;
}

}  // namespace ttlsim
