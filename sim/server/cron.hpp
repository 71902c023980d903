#pragma once

#include "server/expiry/active_expiry.hpp"

namespace ttlsim {

/// The server's periodic work: the slow expiry cycle, table sizes and rehashing, in that order. While there is a
/// child, it leaves the tables alone.
class Cron {
public:
    Cron(ServerState& state, ActiveExpiry& expiry) : state_(state), expiry_(expiry) {}

    /// Returns whether it worked on a rehash.
    bool tick(std::int64_t clients);

private:
    void choose_hz(std::int64_t clients);
    void expire();
    bool rehash();

    ServerState& state_;
    ActiveExpiry& expiry_;
    std::size_t rehash_turn_ = 0;      ///< among the databases in use
    Duration* waiting_for_ = nullptr;  ///< the counter of what the last slow cycle left dead keys waiting for
    Instant last_cycle_end_{};
};

}  // namespace ttlsim
