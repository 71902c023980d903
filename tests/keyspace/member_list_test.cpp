#include "keyspace/collections/member_list.hpp"

#include <map>
#include <set>

#include "support/catch.hpp"

namespace ttlsim {

TEST_CASE("a member list keeps the order and finds the names that a set and a map do") {
    const std::uint64_t names = GENERATE(10U, 60U, 3000U);
    Random random(names, "members");
    MemberList list;
    std::map<std::int64_t, double> orders;
    for (int step = 0; step < 20'000; ++step) {
        const auto name = static_cast<std::int64_t>(random.below(names));
        const std::optional<MemberList::Spot> spot = list.find(name);
        REQUIRE(spot.has_value() == orders.contains(name));
        if (spot) {
            REQUIRE(list[*spot].order == orders.extract(name).mapped());
            list.erase(*spot);
        } else {
            list.insert(
                {.name = Atom::of_integer(name), .order = orders[name] = static_cast<double>(random.below(50))});
        }
    }
    std::set<std::pair<double, std::int64_t>> ranked;
    for (const auto& [name, order] : orders) ranked.emplace(order, name);
    MemberList::Spot spot = MemberList::begin();
    for (const auto& [order, name] : ranked) {
        REQUIRE(list[spot].name.id == name);
        spot = list.next(spot);
    }
    CHECK(spot == list.end());
}

}  // namespace ttlsim
