// The variance that KeyDrawer gives keys' chances, against literal tables that are sampled as the servers do.

#include "keyspace/key_drawer.hpp"

#include <numeric>

#include "support/catch.hpp"

namespace ttlsim {
namespace {

using Chains = std::vector<std::vector<std::size_t>>;

std::vector<std::size_t> run_of_neighbours(const Chains& table, std::size_t wanted, Random& random) {
    std::vector<std::size_t> keys;
    std::size_t bucket = random.below(table.size());
    for (std::size_t steps = 0, gap = 0; steps < 10 * wanted && keys.size() < wanted; ++steps, ++bucket) {
        const std::vector<std::size_t>& chain = table[bucket % table.size()];
        keys.insert(keys.end(), chain.begin(), chain.end());
        gap = chain.empty() ? gap + 1 : 0;
        if (gap < std::max<std::size_t>(5, wanted + 1)) continue;
        bucket = random.below(table.size());
        gap = 0;
    }
    keys.resize(std::min(keys.size(), wanted));
    return keys;
}

std::vector<std::size_t> from_whole_buckets(const Chains& table, std::size_t wanted, Random& random) {
    std::vector<std::size_t> keys;
    while (keys.size() < wanted) {
        const std::vector<std::size_t>& chain = table[random.below(table.size())];
        keys.insert(keys.end(), chain.begin(), chain.end());
    }
    while (keys.size() > wanted) keys.erase(keys.begin() + static_cast<std::ptrdiff_t>(random.below(keys.size())));
    return keys;
}

double literal_variance(Buckets buckets, double load, std::size_t wanted) {
    constexpr std::size_t keys = 2000;
    Random random(1, "literal table");
    Chains table(static_cast<std::size_t>(keys / load));
    for (std::size_t key = 0; key < keys; ++key) table[random.below(table.size())].push_back(key);
    std::vector<double> drawn(keys);
    const auto sample = buckets == Buckets::seven_slots || wanted == 1 ? from_whole_buckets : run_of_neighbours;
    for (std::size_t round = 0; round < 30 * keys / wanted; ++round) {
        for (const std::size_t key : sample(table, wanted, random)) ++drawn[key];
    }
    const double mean = std::accumulate(drawn.begin(), drawn.end(), 0.0) / keys;
    const double squares = std::inner_product(drawn.begin(), drawn.end(), drawn.begin(), 0.0) / keys;
    // Even draws would vary by their mean.
    return (squares - mean * mean - mean) / (mean * mean);
}

TEST_CASE("the sampler is as uneven as each kind of table") {
    const auto [buckets, load, wanted] = GENERATE(table<Buckets, double, int>({{Buckets::chained, 0.5, 1},
                                                                               {Buckets::chained, 0.9, 1},
                                                                               {Buckets::chained, 0.25, 5},
                                                                               {Buckets::chained, 0.9, 3},
                                                                               {Buckets::chained, 0.9, 5},
                                                                               {Buckets::chained, 0.7, 10},
                                                                               {Buckets::seven_slots, 3, 5},
                                                                               {Buckets::seven_slots, 6, 3},
                                                                               {Buckets::seven_slots, 6, 5}}));
    const double literal = literal_variance(buckets, load, static_cast<std::size_t>(wanted));
    CHECK(draw_variance(buckets, load, wanted) == Approx(literal).margin(0.045));
}

}  // namespace
}  // namespace ttlsim
