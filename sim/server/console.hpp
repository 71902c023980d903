#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "command/request.hpp"
#include "server/commands/listing.hpp"
#include "server/config/machine.hpp"
#include "server/config/settings.hpp"
#include "server/counters.hpp"

namespace ttlsim {

/// A server with one connection, driven a command at a time.
class Console {
public:
    /// The figures of INFO that the counters do not hold.
    struct Info {
        struct Db {
            DbIndex index;
            std::int64_t keys, expires;
        };
        Bytes used_memory;
        std::optional<Bytes> used_memory_rss;  ///< none with libc
        std::int64_t dead_keys, dead_fields;
        double expired_stale_perc;
        int hz;
        std::vector<Db> databases;  ///< those with keys
    };

    /// `shapes` must outlive the console, and may grow meanwhile.
    Console(const Settings& settings, const Machine& machine, const Shapes& shapes, std::uint64_t seed);
    ~Console();

    /// Sends one request and waits for its reply, which takes virtual time.
    Reply call(const Request& request, Listing* listing = nullptr);
    /// The parts of one command. The replies are valid until the next call.
    std::span<const Reply> call(std::span<const Request> requests, Listing* listing);
    void sleep(Duration duration);
    void configure(const Settings& settings);

    [[nodiscard]] Instant now() const;
    [[nodiscard]] const Settings& settings() const;
    [[nodiscard]] const Counters& counters() const;
    [[nodiscard]] Info info() const;

private:
    struct Session;
    std::unique_ptr<Session> session_;
};

}  // namespace ttlsim
