#pragma once

#include <deque>

#include "server/process/fork.hpp"

namespace ttlsim {

/// Whether a fork meets the heaviest writes is luck, and luck runs out. So this supposes a new child several times in
/// the life of one, and keeps the highest footprint that any would have led to. It only observes.
class WorstMoment {
public:
    WorstMoment(ServerState& state, Bytes snapshot_rate) : state_(state), snapshot_rate_(snapshot_rate) {}

    /// All that the server has done since the last look, it did after `since`. It now has `resident` bytes, `unpurged`
    /// of them unused.
    void look(Instant since, Bytes resident, Bytes unpurged);

    [[nodiscard]] Bytes footprint() const { return footprint_; }
    /// The life of a child at the moment.
    [[nodiscard]] Duration span() const { return time_to_save(state_, snapshot_rate_); }

private:
    struct Supposed {
        Supposed(ServerState& state, Bytes resident, Bytes unpurged, Duration life)
            : fork(state, resident, unpurged, state.settings.appendonly), began(state.clock.now()), span(life) {}

        Fork fork;
        Instant began;
        Duration span;
    };

    ServerState& state_;
    Bytes snapshot_rate_;
    std::deque<Supposed> children_;  ///< the oldest first
    bool has_just_forked_ = false;
    Bytes footprint_ = 0;
};

}  // namespace ttlsim
