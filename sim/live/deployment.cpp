#include "live/deployment.hpp"

#include <thread>

#include <fmt/format.h>

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

constexpr int cluster_slot_count = 16384;

Settings for_loading(Settings settings) {
    settings.maxmemory = 0;
    settings.idle_clients = 0;
    settings.active_defrag = false;
    // Before 7.0, only CONFIG SET takes these as one argument.
    settings.save.clear();
    settings.output_limits = {};
    settings.active_expire = true;
    // Cron then finishes every rehash while the keys are still being written.
    settings.hz = 500;
    settings.active_rehashing = true;
    return settings;
}

std::vector<const Setting*> changed_directives(const Settings& from, const Settings& to) {
    std::vector<const Setting*> changed;
    for (const Setting& setting : settings_table()) {
        if (setting.origin == Setting::Origin::config && setting.get(from) != setting.get(to)) {
            changed.push_back(&setting);
        }
    }
    return changed;
}

std::vector<std::string> directives(const Settings& settings) {
    // Only what differs from the model's defaults is passed on, so a wrong default shows as an error of the model.
    std::vector<std::string> lines{"repl-diskless-sync-delay 0", "client-output-buffer-limit replica 0 0 0"};
    if (settings.version->release >= 700) lines.emplace_back("enable-debug-command local");
    for (const Setting* setting : changed_directives(Settings(*settings.version), settings)) {
        lines.push_back(fmt::format("{} \"{}\"", setting->name, setting->get(settings)));
    }
    return lines;
}

void await(const ServerProcess& server, std::string_view goal, const std::function<bool()>& is_reached) {
    for (const auto give_up = WallClock::now() + 30s; !is_reached(); std::this_thread::sleep_for(10ms)) {
        if (WallClock::now() > give_up) server.fail(fmt::format("did not {} within 30 s", goal));
    }
}

}  // namespace

Deployment::Deployment(const std::filesystem::path& binary, const Settings& settings)
    : settings_(for_loading(settings)), server_(binary, directives(settings_)) {
    ServerLink link(server_);
    if (settings.cluster_enabled) {
        std::vector<std::string> words{"CLUSTER", "ADDSLOTS"};
        for (int slot = 0; slot < cluster_slot_count; ++slot) words.push_back(std::to_string(slot));
        link.try_call(std::vector<std::string_view>(words.begin(), words.end()));
        await(server_, "form a cluster of one", [&] {
            return text_of(*link.call({"CLUSTER", "INFO"})).find("cluster_state:ok") != std::string_view::npos;
        });
    }
    for (int i = 0; i < settings.replicas; ++i) {
        const ServerProcess& replica = replicas_.emplace_back(
            binary, std::vector{fmt::format("replicaof 127.0.0.1 {}", server_.port()),
                                "masterauth " + server_.password(), fmt::format("databases {}", settings.databases)});
        ServerLink to_replica(replica);
        await(replica, "become a replica", [&] { return to_replica.info().text("master_link_status") == "up"; });
    }
}

void Deployment::configure(const Settings& settings, ServerLink& link) {
    const auto wanted = static_cast<std::size_t>(settings.idle_clients);
    while (idle_clients_.size() > wanted) idle_clients_.pop_back();
    while (idle_clients_.size() < wanted) idle_clients_.emplace_back(server_);

    if (settings.active_expire != settings_.active_expire) {
        link.call({"DEBUG", "SET-ACTIVE-EXPIRE", settings.active_expire ? "1" : "0"});
    }
    for (const Setting* setting : changed_directives(settings_, settings)) {
        link.call({"CONFIG", "SET", setting->name, setting->get(settings)});
    }
    settings_ = settings;
}

}  // namespace ttlsim
