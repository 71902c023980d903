#pragma once

#include <cstdint>
#include <span>

#include "server/server.hpp"

namespace ttlsim {

/// A server with one connection, driven a command at a time.
class Console {
public:
    /// `shapes` must outlive the console, and may grow meanwhile.
    Console(const Settings& settings, Machine machine, const Shapes& shapes, std::uint64_t seed);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;

    /// Sends one request and waits for its reply, which takes virtual time.
    Reply call(const Request& request, Listing* listing = nullptr);
    /// The parts of one command. The replies are valid until the next call.
    std::span<const Reply> call(std::span<const Request> requests, Listing* listing);
    /// Lets the server run its timers meanwhile.
    void sleep(Duration duration);
    void configure(const Settings& settings) { server_.configure(settings); }

    [[nodiscard]] const Server& server() const { return server_; }

private:
    Machine machine_;
    Server server_;
    ConnectionId connection_;
};

}  // namespace ttlsim
