#include "server/process/worst_moment.hpp"

#include <utility>

namespace ttlsim {

void WorstMoment::look(Instant since, Bytes resident, Bytes unpurged) {
    // One of them then meets all but an eighth of any stretch of writes.
    constexpr int forks_a_life = 8;
    const Instant now = state_.clock.now();
    // Nothing happened from its fork until `since`, so it may as well have begun then.
    if (std::exchange(has_just_forked_, false)) children_.back().began = std::max(children_.back().began, since);
    while (!children_.empty() && children_.front().began + children_.front().span < since) children_.pop_front();
    for (const Supposed& child : children_) {
        const double unsaved = 1 - to_seconds(now - child.began) / to_seconds(child.span);
        footprint_ = std::max(footprint_, resident + child.fork.private_bytes(unpurged, unsaved));
    }
    if (!children_.empty() && now < children_.back().began + children_.back().span / forks_a_life) return;
    children_.emplace_back(state_, resident, unpurged, span());
    has_just_forked_ = true;
}

}  // namespace ttlsim
