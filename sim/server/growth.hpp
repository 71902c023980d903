#pragma once

#include <algorithm>
#include <vector>

#include "core/pending.hpp"
#include "server/state.hpp"

namespace ttlsim {

/// Which groups still grow, and what maxmemory does about it. It only observes.
class Growth {
public:
    explicit Growth(const ServerState& state) : state_(state), groups_(state.counters.groups.size()) {}

    /// At each tick.
    void look() {
        if (state_.clock.now() >= next_look_) note_levels();
    }

    /// At the limit, a group's live keys can still be gaining on its dead ones.
    [[nodiscard]] bool is_rising(GroupId group) const {
        const Bytes whole = state_.keyspace.memory.used();
        return groups_[group].all.is_rising(whole) || groups_[group].live.is_rising(whole);
    }

    /// A slow leak is as nothing beside the server, but it doubles in twice the time.
    [[nodiscard]] bool some_group_grows() const {
        return std::ranges::any_of(groups_, [](const Group& group) { return group.live.has_outgrown_itself(); });
    }

    /// Whether the limit has done so in the last fifth of the run.
    [[nodiscard]] bool refuses_writes() const { return refused_.has_moved_lately(state_.clock.now()); }
    [[nodiscard]] bool evicts_live_keys() const { return evicted_.has_moved_lately(state_.clock.now()); }

    /// When live keys fill maxmemory at their pace of late; infinite if they do not.
    [[nodiscard]] double full_at_s() const;

private:
    struct Group {
        Trend all, live;
    };

    struct Watched {
        std::int64_t count = 0;
        Instant moved{};

        [[nodiscard]] bool has_moved_lately(Instant now) const { return now - moved < (now - run_start) / 5; }
    };

    void note_levels();

    const ServerState& state_;
    std::vector<Group> groups_;
    Watched refused_, evicted_;
    Instant next_look_{};
};

}  // namespace ttlsim
