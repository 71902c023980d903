#pragma once

#include <vector>

#include "core/random.hpp"
#include "keyspace/database.hpp"

namespace ttlsim {

/// The variance of a key's chance to be among `together` that are drawn at once, over its mean squared, at `load` keys
/// a bucket.
double draw_variance(Buckets buckets, double load, std::int64_t together);

/// Draws keys of one table, without regard to how a walk has bunched them.
///
/// The server's draws are not even: a key's chance depends on its neighbours in the table. Here half the keys have a
/// lower chance than the others, by as much as gives the variance of the server's table at its present load.
///
/// It takes all the keys in a random window of positions, and deals them out in random order. Positions are
/// independent of everything else, so this is as good as drawing each key afresh, and it reads neighbouring memory.
class KeyDrawer {
public:
    /// The table must have a key. The server would draw it as one of `together`.
    KeyRef draw(Database& database, KeySet among, Random& random, std::int64_t together = 1) {
        if (database.index() >= windows_.size()) windows_.resize(database.index() + 1U);
        Window& window = windows_[database.index()];
        while (true) {
            if (window.empty()) fill(window, database, among, random, together);
            const KeyRef key = database.find(window.back());
            window.pop_back();
            if (key && (among == KeySet::all_keys || key.record().has_ttl())) return key;
        }
    }

private:
    using Window = std::vector<Position>;

    static void fill(Window& window, Database& database, KeySet among, Random& random, std::int64_t together);

    std::vector<Window> windows_;  ///< by database
};

}  // namespace ttlsim
