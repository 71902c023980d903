#include "keyspace/key_sampler.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace ttlsim {

[[gnu::flatten]] void KeySampler::fill(Window& window, Database& database, KeySet among, Random& random) {
    const auto keys = static_cast<std::uint64_t>(database.size(among));
    invariant(keys != 0, "a sampled table has a key");
    // A window holds a small part of the table, so that a key can be drawn again soon.
    const std::uint64_t windows = std::bit_floor(keys / std::clamp<std::uint64_t>(keys / 32, 1, 64));
    const Position width = end_position / windows;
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
            const std::uint64_t draw = random.below(8 * (kept + 1));
            const std::size_t keep = (position & 1U) | static_cast<std::size_t>(draw % 8 < 3);
            const std::size_t place = kept - ((kept - draw / 8) & (0 - keep));
            window[kept] = window[place];
            window[place] = position;
            kept += keep;
        }
        window.resize(kept);
    }
}

}  // namespace ttlsim
