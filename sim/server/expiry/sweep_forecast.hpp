#pragma once

#include <vector>

#include "server/expiry/expiry_rounds.hpp"

namespace ttlsim {

/// Tells when the expiry cursor of one database will next meet a dead key, while no command changes the keys.
/// The cursor passes the same number of keys in each tick, so it goes round the table at a steady pace.
class SweepForecast {
public:
    SweepForecast(Database& database, ExpiryRounds& rounds)
        : database_(&database), rounds_(&rounds), examined_(rounds.examined(database)) {}

    /// A tick has run. The pace comes from the quiet ones, which found nothing.
    void note_tick(bool quiet);

    /// How many ticks, `period` apart from `first` on, will meet only live keys. 0 where finding out would cost more
    /// than running them.
    std::int64_t quiet_ticks_ahead(Instant first, Duration period, std::int64_t dead_keys);

    /// Moves the cursor as far as these ticks would, after quiet_ticks_ahead() allowed them.
    void pass(std::int64_t ticks);

private:
    struct DyingKey {
        Deadline deadline;
        Position position;
        double place;  ///< in a lap, from 0 to 1
    };

    [[nodiscard]] double ticks_a_lap() const;
    void list_the_next_to_die();

    Database* database_;
    ExpiryRounds* rounds_;
    std::int64_t examined_;  ///< the rounds' count at the last tick
    std::int64_t quiet_ticks_ = 0;
    std::int64_t quiet_keys_ = 0;    ///< examined in them
    std::vector<DyingKey> dying_;    ///< the latest deadline first
    std::int64_t size_checked_ = 0;  ///< the keys with a TTL, when dying_ last held only those that are present
};

}  // namespace ttlsim
