#include "import/traffic/clients.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/limits.hpp"

namespace ttlsim {

ClientSpec steady_client(std::string name, Verb verb, std::optional<std::size_t> group, double rate, Pick pick) {
    rate = round_figure(std::clamp(rate, slowest_rate, limits::rate));
    ClientSpec client{.name = std::move(name), .commands = {{verb}}, .group = group, .pick = pick};
    client.rate = rate;
    client.poisson = true;
    return client;
}

ClientSpec missing_reader(KeyPlan& plan, double rate) {
    return steady_client("missing-reader", Verb::get, plan.add({.name = "missing", .count = 10'000}), rate,
                         {Pick::Kind::uniform});
}

void make_endless(PlannedGroup& group) {
    if (group.preloaded) group.preloaded_count = group.keys_at_start();
    group.count.reset();
    // Names must stay distinct, however many are written.
    if (group.key_bytes) group.key_bytes = std::max<Bytes>(*group.key_bytes, 8);
}

void make_population(PlannedGroup& group, const Population& population) {
    const std::uint64_t present = group.keys_at_start();
    group.count = std::max(static_cast<std::uint64_t>(population.keys), present);
    group.preloaded_count = group.preloaded && present < group.count ? std::optional(present) : std::nullopt;
    if (group.key_bytes) group.key_bytes = std::max<Bytes>(*group.key_bytes, 5);
}

}  // namespace ttlsim
