#include "core/pending.hpp"

#include <cmath>

#include "support/catch.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a trend tells a rise from a level, a cycle and a fall, at any length of run") {
    constexpr Bytes whole = 1'000'000;
    const Duration length = GENERATE(as<Duration>{}, 10s, 7min, 30h);
    const auto is_rising = [&](double (*level_at)(double)) {
        Trend trend;
        for (int step = 1; step <= 1000; ++step)
            trend.note(run_start + length / 1000 * step, std::llround(whole * level_at(step / 1000.0)));
        return trend.is_rising(whole);
    };
    CHECK(is_rising([](double share) { return 0.9 + share / 100; }));
    CHECK(is_rising([](double share) { return share + std::sin(300 * share) / 5; }));
    CHECK_FALSE(is_rising([](double share) { return std::min(2 * share, 1.0); }));
    CHECK_FALSE(is_rising([](double share) { return 0.8 + std::sin(300 * share) / 5; }));
    CHECK_FALSE(is_rising([](double share) { return 1 - share; }));
}

}  // namespace
}  // namespace ttlsim
