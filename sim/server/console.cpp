#include "server/console.hpp"

#include "server/server.hpp"

namespace ttlsim {

struct Console::Session {
    Session(const Settings& settings, Machine profile, const Shapes& shapes, std::uint64_t seed)
        : machine(std::move(profile)),
          server(settings, {.machine = machine, .shapes = shapes, .seed = seed}),
          connection(server.connect()) {}

    /// Lets the server run its timers until `instant`.
    void idle_until(Instant instant) {
        while (server.next_wake() < instant) {
            server.sleep_until(server.next_wake());
            server.turn();
            server.expect_nothing_until(instant);
        }
        server.sleep_until(instant);
        server.observe(instant);
    }

    Machine machine;
    Server server;
    ConnectionId connection;
};

Console::Console(const Settings& settings, const Machine& machine, const Shapes& shapes, std::uint64_t seed)
    : session_(std::make_unique<Session>(settings, machine, shapes, seed)) {}

Console::~Console() = default;

Reply Console::call(const Request& request, Listing* listing) {
    return call({&request, 1}, listing).front();
}

std::span<const Reply> Console::call(std::span<const Request> requests, Listing* listing) {
    Server& server = session_->server;
    sleep(session_->machine.round_trip());
    server.submit(session_->connection, Batch(requests), listing);
    while (server.turn().empty()) continue;
    return server.replies(session_->connection);
}

void Console::sleep(Duration duration) {
    session_->idle_until(now() + duration);
}

void Console::configure(const Settings& settings) {
    session_->server.configure(settings);
}

Instant Console::now() const {
    return session_->server.now();
}

const Settings& Console::settings() const {
    return session_->server.state().settings;
}

const Counters& Console::counters() const {
    return session_->server.state().counters;
}

Console::Info Console::info() const {
    const Server& server = session_->server;
    const Keyspace& keyspace = server.state().keyspace;
    Info info{keyspace.memory.used(),
              settings().predicts_rss() ? std::optional(server.process().last().rss()) : std::nullopt,
              keyspace.ledger.total().dead.keys,
              keyspace.ledger.total().dead_fields,
              server.stale_percent(),
              server.hz(),
              {}};
    for (const Database* database : keyspace.databases()) {
        if (const std::int64_t keys = database->size(KeySet::all_keys); keys != 0) {
            info.databases.push_back({database->index(), keys, database->size(KeySet::ttl_keys)});
        }
    }
    return info;
}

}  // namespace ttlsim
