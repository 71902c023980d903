#pragma once

#include "server/expiry/active_expiry.hpp"

namespace ttlsim {

/// The server's periodic work: the slow expiry cycle, table sizes and rehashing, in that order. While there is a
/// child, it leaves the tables alone.
class Cron {
public:
    Cron(ServerState& state, ActiveExpiry& expiry) : state_(state), expiry_(expiry) {}

    void tick(std::int64_t clients);

    /// Whether the last tick worked on a rehash.
    [[nodiscard]] bool rehashed() const { return rehashed_; }

private:
    void choose_hz(std::int64_t clients);
    void expire();
    void rehash();

    ServerState& state_;
    ActiveExpiry& expiry_;
    bool rehashed_ = false;
    std::size_t rehash_turn_ = 0;      ///< among the databases in use
    Duration* waiting_for_ = nullptr;  ///< the counter of what the last slow cycle left dead keys waiting for
    Instant last_cycle_end_{};
};

}  // namespace ttlsim
