#include "keyspace/key_drawer.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace ttlsim {

// The constants are fitted to literal tables, which the tests draw from in the servers' ways.
double draw_variance(Buckets buckets, double load, std::int64_t together) {
    const auto wanted = static_cast<double>(together);
    if (buckets == Buckets::seven_slots) {
        // Whole buckets are read, seven keys' worth even for one, and a key of a full bucket is more often left over.
        const double buckets_worth = load / (together == 1 ? 7 : wanted);
        return std::min(0.04 * buckets_worth * buckets_worth, 0.14);
    }
    // A single key comes from a random occupied bucket, so it competes with its chain.
    if (together == 1) return 0.22 * std::min(load, 1.0);
    // A run of neighbours starts at a random bucket, so the gaps before a key count. A long gap makes the server jump.
    return std::min(1 / wanted, 0.04 + 0.28 * load);
}

[[gnu::flatten]] void KeyDrawer::fill(Window& window, Database& database, KeySet among, Random& random,
                                      std::int64_t together) {
    const auto keys = static_cast<std::uint64_t>(database.size(among));
    invariant(keys != 0, "a table that is drawn from has a key");
    // A window holds a small part of the table, so that a key can be drawn again soon.
    const std::uint64_t windows = std::bit_floor(keys / std::clamp<std::uint64_t>(keys / 32, 1, 64));
    const Position width = end_position / windows;
    const SlotTables& tables = database.tables(among);
    const TableModel& table = tables[tables.next_with_keys(0)];
    const double load = static_cast<double>(table.size()) / static_cast<double>(table.large_buckets());
    const double deviation = std::sqrt(draw_variance(tables.rules().buckets, load, together));
    constexpr std::uint64_t levels = 64;
    const auto lower_chance = static_cast<std::uint64_t>(std::llround(levels * (1 - deviation) / (1 + deviation)));
    while (window.empty()) {
        const Position from = random.below(windows) * width;
        KeyWalk walk{among, from, from + width};
        database.walk(walk, {}, [&](const Record& record) {
            window.push_back(record.position());
            return KeyFate::keep;
        });
        // Thins and shuffles in one pass, with one draw a key. Records lie in order of arrival.
        std::size_t kept = 0;
        for (const Position position : window) {
            const std::uint64_t draw = random.below(levels * (kept + 1));
            const std::size_t keep = (position & 1U) | static_cast<std::size_t>(draw % levels < lower_chance);
            const std::size_t place = kept - ((kept - draw / levels) & (0 - keep));
            window[kept] = window[place];
            window[place] = position;
            kept += keep;
        }
        window.resize(kept);
    }
}

}  // namespace ttlsim
