#include <array>

#include "core/random.hpp"
#include "server/console.hpp"
#include "server/literal_server.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

/// The model and the literal server, side by side. Commands take no time, so both see each at the same instant.
class Pair {
public:
    Pair(const Costs& cron_costs, std::uint64_t seed)
        : settings_(find_version("redis-7.4")),
          // 160 bytes with a TTL, the size whose removal has the usual cost.
          shape_(shapes_.add({.key_bytes = 8, .value_bytes = 70})),
          model(settings_, {.costs = per_version(cron_costs)}, shapes_, seed),
          literal(cron_costs) {}

    std::pair<Reply, Reply> call(Request request) {
        request.shape = shape_;
        return {model.call(request), literal.execute(request)};
    }

    void sleep(Duration duration) {
        now_ += duration;
        model.sleep(std::max(Duration{}, now_ - model.server().now()));
        literal.idle_until(now_);
    }

    [[nodiscard]] std::int64_t model_size() const { return model.server().state().keyspace.size(); }
    [[nodiscard]] Bytes model_memory() const { return model.server().state().keyspace.memory.used(); }

private:
    [[nodiscard]] Costs per_version(Costs costs) const {
        costs.reclaim /= settings_.version->reclaim_cost;
        return costs;
    }

    Settings settings_;
    Shapes shapes_;
    ShapeId shape_;
    Instant now_{};

public:
    Console model;
    literal::Server literal;
};

Request random_request(Random& random, Instant now) {
    constexpr std::array ops{Op::get, Op::exists, Op::pttl, Op::set, Op::set, Op::expire, Op::del};
    Request request{.key = scramble(random.below(150)) >> 1U, .op = ops.at(random.below(ops.size()))};
    if (request.op == Op::get || request.op == Op::set || request.op == Op::expire) {
        request.effect = static_cast<TtlEffect>(request.op == Op::expire ? 1 + random.below(3) : random.below(4));
        request.ttl = Millis{1 + random.below(400)};
        if (request.effect == TtlEffect::at) request.ttl += millisecond_of(now).time_since_epoch() - 50ms;
    }
    const std::uint64_t condition = random.below(8);
    if (request.op == Op::set) request.only_if = {.nx = condition == 0, .xx = condition == 1};
    if (request.op == Op::expire && request.effect != TtlEffect::clear) {
        request.only_if = {condition == 0, condition == 1, condition == 2, condition == 3};
    }
    return request;
}

TEST_CASE("random commands get the same replies as from the literal server") {
    const std::uint64_t seed = GENERATE(1U, 2U, 3U);
    Pair pair({}, seed);
    Random random(seed, "test");
    pair.sleep(1s);
    std::array<int, 3> seen{};
    for (int step = 0; step < 8000; ++step) {
        const auto [model, literal] = pair.call(random_request(random, pair.model.server().now()));
        if (model.status != literal.status || model.value != literal.value) FAIL("replies differ at step " << step);
        ++seen.at(static_cast<std::size_t>(model.status));
        pair.sleep(Millis{random.below(3)});
    }
    CHECK(std::ranges::min(seen) > 100);
    CHECK(pair.model.server().state().counters.expired_active > 100);
}

TEST_CASE("drains and table memory follow the literal server's") {
    constexpr Costs slow{
        .reclaim = 20'000, .examine = 2'000, .bucket = 1'000, .rehash_key = 4'000, .rehash_bucket = 40};
    struct Case {
        std::uint64_t keys;
        double dying_share;
        Millis jitter;
        double tolerance;
    };
    const Case given = GENERATE(Case{30'000, 1, 0ms, 0.05}, Case{18'000, 1, 0ms, 0.05}, Case{20'000, 1, 5s, 0.05},
                                Case{25'000, 0.2, 0ms, 0.2}, Case{25'000, 0.9, 0ms, 0.1});
    CAPTURE(given.keys, given.dying_share, given.jitter.count());
    Pair pair(slow, given.keys);
    Random random(given.keys, "test");
    std::int64_t lasting = 0;
    for (std::uint64_t key = 0; key < given.keys; ++key) {
        const bool dies = random.fraction() < given.dying_share;
        lasting += static_cast<int>(!dies);
        const Millis deadline =
            dies ? 1s + Millis{random.below(static_cast<std::uint64_t>(given.jitter.count()) + 1)} : 24h;
        pair.call({.key = random.bits() >> 1U, .ttl = deadline, .op = Op::set, .effect = TtlEffect::at});
    }
    const auto keys = static_cast<std::int64_t>(given.keys);
    const Bytes others = pair.model_memory() - 160 * keys - pair.literal.array_bytes();

    // What is left to expire, and the arrays, summed over time.
    double model_dying = 0;
    double literal_dying = 0;
    double model_arrays = 0;
    double literal_arrays = 0;
    pair.sleep(1s);
    for (int point = 0; point < 100; ++point) {
        pair.sleep(100ms);
        model_dying += static_cast<double>(pair.model_size() - lasting);
        literal_dying += static_cast<double>(pair.literal.size() - lasting);
        model_arrays += static_cast<double>(pair.model_memory() - 160 * pair.model_size() - others);
        literal_arrays += static_cast<double>(pair.literal.array_bytes());
    }
    CHECK(model_dying == Approx(literal_dying).epsilon(given.tolerance));
    CHECK(static_cast<double>(keys - pair.model_size()) ==
          Approx(static_cast<double>(keys - pair.literal.size())).epsilon(given.tolerance));
    CHECK(model_arrays == Approx(literal_arrays).epsilon(0.1));
}

}  // namespace
}  // namespace ttlsim
