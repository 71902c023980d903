#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "command/detail.hpp"

namespace ttlsim {

/// The clients of a capture that wait in BLPOP or its kin. MONITOR shows such a command when it is sent, and nothing
/// when a push wakes it, so the replay sends it again then.
class BlockedClients {
public:
    /// Looks through an answered batch for commands that now wait, and for pushes that wake some.
    void note(std::span<const Request> requests, std::span<const Reply> replies, Instant now);

    [[nodiscard]] bool has_woken() const { return !woken_.empty(); }
    /// Valid until its note().
    std::span<const Request> take_woken();

private:
    struct Waiter {
        std::vector<Request> requests;
        std::vector<Detail> details;
        Instant until;
        bool is_awake = false;
    };

    void park(std::span<const Request> command, Instant now);
    void wake(Position key, std::int64_t elements, Instant now);

    std::unordered_map<Position, std::deque<std::shared_ptr<Waiter>>> waiting_;
    std::vector<std::shared_ptr<Waiter>> woken_;
    std::vector<std::shared_ptr<Waiter>> sent_;
    std::vector<Request> batch_;
};

}  // namespace ttlsim
