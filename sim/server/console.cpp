#include "server/console.hpp"

namespace ttlsim {

Console::Console(const Settings& settings, Machine machine, const Shapes& shapes, std::uint64_t seed)
    : machine_(std::move(machine)),
      server_(settings, {.machine = machine_, .shapes = shapes, .seed = seed}),
      connection_(server_.connect()) {}

Reply Console::call(const Request& request, Listing* listing) {
    return call({&request, 1}, listing).front();
}

std::span<const Reply> Console::call(std::span<const Request> requests, Listing* listing) {
    sleep(machine_.round_trip());
    server_.submit(connection_, Batch(requests), listing);
    while (server_.turn().empty()) continue;
    return server_.replies(connection_);
}

void Console::sleep(Duration duration) {
    const Instant end = server_.now() + duration;
    while (server_.next_wake() < end) {
        server_.sleep_until(server_.next_wake());
        server_.turn();
        server_.expect_nothing_until(end);
    }
    server_.sleep_until(end);
    server_.observe(end);
}

}  // namespace ttlsim
