#pragma once

#include <unordered_map>

#include "command/request.hpp"
#include "server/config/machine.hpp"
#include "server/literal_table.hpp"

namespace ttlsim::literal {

/// Redis 7.4 at its defaults, with one database, written to be obviously right and not to be fast. It shares no logic
/// with the model. Commands take no time here; cron does.
class Server {
public:
    explicit Server(const Costs& costs) : costs_(costs) {}

    Reply execute(const Request& request);
    /// Runs the ticks that are due by `instant`.
    void idle_until(Instant instant);

    [[nodiscard]] std::int64_t size() const { return std::ssize(deadlines_); }
    [[nodiscard]] Bytes array_bytes() const { return 8 * static_cast<Bytes>(main_.buckets() + expires_.buckets()); }

private:
    [[nodiscard]] Deadline now() const { return Deadline{Millis{static_cast<std::int64_t>(now_ns_ / 1e6)}}; }

    void set_deadline(Position key, Deadline deadline);
    void remove(Position key);
    /// Returns whether it ran out of time.
    bool expiry_cycle(double budget_ns);
    void rehash();
    void charge_rehash(Table& table);

    Costs costs_;
    std::unordered_map<Position, Deadline> deadlines_;
    Table main_;
    Table expires_;
    std::uint64_t cursor_ = 0;
    double now_ns_ = 0;
    double next_tick_ns_ = 50e6;
};

}  // namespace ttlsim::literal
