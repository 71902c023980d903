#pragma once

#include <vector>

#include "core/random.hpp"
#include "keyspace/database.hpp"

namespace ttlsim {

/// Draws keys of one table, without regard to how a walk has bunched them.
///
/// The server takes five neighbours from a random bucket on, so a key's chance depends on the gaps before it, with a
/// variance of a fifth of its mean squared. Here half the keys have 3/8 of the others' chance, which varies as much.
///
/// It takes all the keys in a random window of positions, and deals them out in random order. Positions are
/// independent of everything else, so this is as good as drawing each key afresh, and it reads neighbouring memory.
class KeySampler {
public:
    /// The table must have a key.
    KeyRef draw(Database& database, KeySet among, Random& random) {
        if (database.index() >= windows_.size()) windows_.resize(database.index() + 1U);
        Window& window = windows_[database.index()];
        while (true) {
            if (window.empty()) fill(window, database, among, random);
            const KeyRef key = database.find(window.back());
            window.pop_back();
            if (key && (among == KeySet::all_keys || key.record().has_ttl())) return key;
        }
    }

private:
    using Window = std::vector<Position>;

    static void fill(Window& window, Database& database, KeySet among, Random& random);

    std::vector<Window> windows_;  ///< by database
};

}  // namespace ttlsim
