#pragma once

#include <filesystem>
#include <list>

#include "live/server_link.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {

/// A real server set up as the model's settings describe it, with its replicas and idle clients.
class Deployment {
public:
    /// It starts with settings that suit the loading of keys, such as no memory limit; configure() brings the rest.
    Deployment(const std::filesystem::path& binary, const Settings& settings);

    /// Changes what differs from the settings in force.
    void configure(const Settings& settings, ServerLink& link);

    [[nodiscard]] const ServerProcess& server() const { return server_; }
    [[nodiscard]] const Settings& settings() const { return settings_; }

private:
    Settings settings_;
    ServerProcess server_;
    std::list<ServerProcess> replicas_;
    std::list<ServerLink> idle_clients_;
};

}  // namespace ttlsim
