#include "run/client_result.hpp"

namespace ttlsim {

ClientResult client_result(const Client& client) {
    const auto when = [](std::optional<Instant> instant) { return instant ? Figure(to_seconds(*instant)) : Figure(); };
    const auto latency = [&](double quantile) {
        const std::optional<Duration> found = client.latency(quantile);
        return found ? Figure(to_milliseconds(*found)) : Figure();
    };
    const ClientCounters& counters = client.counters();
    return {.name = client.spec().name,
            .commands = counters.commands,
            .refused = counters.refused,
            .hits = counters.hits,
            .misses = counters.misses,
            .first_accepted_s = when(counters.first_accepted),
            .finished_s = when(counters.finished),
            .latency_p50_ms = latency(0.5),
            .latency_p99_ms = latency(0.99)};
}

Figure first_refusal_s(std::span<const Client> clients) {
    Instant first = never;
    for (const Client& client : clients) first = std::min(first, client.counters().first_refused.value_or(never));
    return first == never ? Figure() : Figure(to_seconds(first));
}

}  // namespace ttlsim
