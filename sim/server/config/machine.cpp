#include "server/config/machine.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ttlsim {
namespace {

/// Redis 8.8 on loopback, on a two-core virtual machine. scripts/fit-costs fits `reclaim`, `rehash_key` and the growth
/// to recordings of it. The other costs are estimates, which `calibrate` measures.
Machine reference() {
    return {.profile = "reference",
            .costs = {.round_trip = 50'000,
                      .wakeup = 2'000,
                      .socket = 8'000,
                      .tick = 30'000,
                      .command = 300,
                      .info = 80'000,
                      .value_byte = 0.15,
                      .propagate = 250,
                      .notify = 300,
                      .free_element = 38,
                      .free_page = 850,
                      .fork_page = 73,
                      .lookup = 250,
                      .store = 350,
                      .set_ttl = 300,
                      .reclaim = 1080,
                      .examine = 120,
                      .bucket = 60,
                      .evict_sample = 200,
                      .rehash_key = 300,
                      .rehash_bucket = 1.2,
                      .defrag_block = 310,
                      .defrag_move = 310},
            .growth = {{30'000, 0.48}, {1'000'000, 1}, {5'000'000, 1.49}, {50'000'000, 1.88}},
            .fitted_to = "recordings of a two-core virtual machine"};
}

/// The reference machine with every CPU cost times `factor`, and its growth to the power `steepness`.
Machine scaled(std::string name, std::string_view fitted_to, double factor, double steepness = 1) {
    Machine machine = reference();
    machine.profile = std::move(name);
    machine.fitted_to = fitted_to;
    for (const CostField& field : cost_fields()) {
        if (field.member != &Costs::round_trip) machine.costs.*field.member *= factor;
    }
    for (GrowthPoint& point : machine.growth) point.factor = std::round(100 * std::pow(point.factor, steepness)) / 100;
    return machine;
}

}  // namespace

std::span<const CostField> cost_fields() {
    static constexpr auto fields = std::to_array<CostField>({
        {"round_trip", &Costs::round_trip, "from a reply leaving the server to the client's next request arriving"},
        {"wakeup", &Costs::wakeup, "one turn of the event loop"},
        {"socket", &Costs::socket, "one read from a client, and the write of its replies"},
        {"tick", &Costs::tick, "one cron tick, without expiry and rehashing"},
        {"command", &Costs::command, "parsing and dispatching a command, and building its reply"},
        {"info", &Costs::info, "building the reply to INFO"},
        {"value_byte", &Costs::value_byte, "moving one byte of a value in or out"},
        {"propagate", &Costs::propagate, "feeding one command to the AOF, or to the replicas"},
        {"notify", &Costs::notify, "publishing one keyspace notification"},
        {"free_element", &Costs::free_element, "freeing, or building, an element of a collection that is two blocks"},
        {"free_page", &Costs::free_page, "the same for each 4 KiB of a collection that has several blocks"},
        {"fork_page", &Costs::fork_page, "forking, for each resident page of 4 KiB"},
        {"lookup", &Costs::lookup, "finding a key"},
        {"store", &Costs::store, "storing a value"},
        {"set_ttl", &Costs::set_ttl, "setting or clearing a TTL"},
        {"reclaim", &Costs::reclaim, "deleting a key"},
        {"examine", &Costs::examine, "looking at one key in an expiry cycle, SCAN or KEYS"},
        {"bucket", &Costs::bucket, "visiting one bucket with a SCAN cursor"},
        {"evict_sample", &Costs::evict_sample, "sampling one key for eviction"},
        {"rehash_key", &Costs::rehash_key, "moving one key in a rehash"},
        {"rehash_bucket", &Costs::rehash_bucket, "passing one bucket in index order"},
        {"defrag_block", &Costs::defrag_block, "asking whether a block should move, in active defrag"},
        {"defrag_move", &Costs::defrag_move, "moving it"},
    });
    return fields;
}

double Machine::growth_at(double keys) const {
    if (growth.empty()) return 1;
    const auto above = std::ranges::upper_bound(growth, keys, {}, &GrowthPoint::keys);
    if (above == growth.begin()) return growth.front().factor;
    if (above == growth.end()) return growth.back().factor;
    const GrowthPoint& below = *std::prev(above);
    return std::lerp(below.factor, above->factor, std::log(keys / below.keys) / std::log(above->keys / below.keys));
}

std::span<const Machine> bundled_machines() {
    // scripts/fit-costs fits each of the three numbers to one published drain time.
    static const std::array machines{reference(),
                                     scaled("published", "two published drains, of 5M and of 1M keys", 0.515, 0.63),
                                     scaled("managed-1vcpu", "one published drain", 1.55)};
    return machines;
}

}  // namespace ttlsim
