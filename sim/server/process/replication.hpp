#pragma once

#include "server/process/child.hpp"
#include "server/process/output_queue.hpp"

namespace ttlsim {

/// The stream of changes on its way to the replicas, which are all alike, and the backlog. Replicas that fall too far
/// behind are cut off. If the backlog no longer covers their gap they need a full sync: a child sends them the data,
/// they load it, and the stream piles up again meanwhile.
class Replication {
public:
    Replication(ServerState& state, Child& child);

    /// `elapsed` has passed since the last call.
    void follow(Duration elapsed, bool after_tick);
    /// When time alone next changes something.
    [[nodiscard]] Instant next_event() const;

    [[nodiscard]] bool wants_child() const { return link_ == Link::awaiting_child && state_.clock.now() >= until_; }
    /// Whether time alone changes nothing.
    [[nodiscard]] bool is_settled() const;
    /// A first cut-off that the replicas are heading for, and a backlog that is yet to fill.
    void report(std::vector<Pending>& pending) const;

private:
    enum class Link : std::uint8_t { online, cut_off, awaiting_child, receiving, loading };

    [[nodiscard]] OutputLimit limit() const;
    [[nodiscard]] Bytes room_on_replica() const;
    [[nodiscard]] Bytes held() const;
    void advance_link();
    void cut_off();
    void publish(Bytes held);

    ServerState& state_;
    Child& child_;
    Link link_ = Link::online;
    Instant until_{};       ///< when the wait in this state ends
    Instant heard_at_{};    ///< the replicas' last sign of life
    bool has_data_ = true;  ///< not after a sync that broke off
    OutputQueue gap_;
    Bytes stream_seen_ = 0;
    Bytes backlog_;
};

}  // namespace ttlsim
