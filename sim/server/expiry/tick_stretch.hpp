#pragma once

#include "server/state.hpp"

namespace ttlsim {

/// Whether so many of the keys are dead that a cycle all but never gives up. One that draws at random does so sooner.
inline bool never_gives_up(const Version& version, std::int64_t dead, std::int64_t keys) {
    return version.expiry_order == ExpiryOrder::random_keys ? 4 * dead > 3 * keys : 2 * dead > keys;
}

/// How many ticks of the whole server one tick of a sample stands for. Usually that is N. But a mass death cannot wait
/// for so long a tick, and its drain would have no shape, so then the sample hurries: it ticks at the real period.
class TickStretch {
public:
    explicit TickStretch(ServerState& state) : state_(state) {}

    /// Starts to hurry, if so many keys have died since the last tick that the whole server's cycle is hard at work.
    bool meets_mass_death();
    /// When to ask that again, if no request comes first.
    [[nodiscard]] Instant next_look() const;
    /// Chooses the stretch of the next tick.
    void note_tick(bool is_out_of_time, bool rehashed);

private:
    void set(std::int64_t stretch) {
        state_.set_timers(state_.timers.hz, std::clamp<std::int64_t>(stretch, 1, state_.one_in));
    }

    ServerState& state_;
    Instant last_tick_{};
    std::int64_t dead_ = 0, expired_ = 0;  ///< as of then
    std::int64_t hurried_ticks_ = 0;       ///< of the whole server, since it began to hurry
};

}  // namespace ttlsim
