#pragma once

#include <boost/circular_buffer.hpp>

#include "core/random.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// When a client's batches are due, in rounds from its start. With a rate, that does not depend on the replies, and a
/// client that falls behind catches up. Without one, each connection sends again a think time after its last reply.
class Pacer {
public:
    Pacer(const ClientSpec& spec, std::uint64_t seed);

    [[nodiscard]] Instant due() const {
        if (!thinks()) return scheduled_;
        return thinking_until_.empty() ? never : std::max(scheduled_, thinking_until_.front());
    }

    void sent(std::size_t commands) {
        if (spec_.rate) schedule_after(static_cast<double>(commands));
        if (thinks()) thinking_until_.pop_front();
    }

    void answered(Instant now) {
        last_answer_ = now;
        if (thinks()) thinking_until_.push_back(now + spec_.think);
    }

    /// The last batch ended its round.
    void end_round();

    /// How far the client was behind its rate or its rounds, when its last batch was answered.
    [[nodiscard]] Duration behind() const;
    /// Whether that left out enough commands to matter.
    [[nodiscard]] bool is_behind() const;

private:
    /// A rate that holds until an instant.
    struct Level {
        double per_second;
        Instant until;
    };

    [[nodiscard]] bool thinks() const { return thinking_until_.capacity() != 0; }
    [[nodiscard]] Level level_at(Instant instant) const;
    void schedule_after(double commands);

    const ClientSpec& spec_;
    Random random_;
    Instant round_start_;
    Instant scheduled_;    ///< by the rate and the rounds
    double carry_ns_ = 0;  ///< the fraction of a nanosecond beyond `scheduled_`
    Level level_{0, run_start};
    boost::circular_buffer<Instant> thinking_until_;
    Instant last_answer_{};
};

}  // namespace ttlsim
