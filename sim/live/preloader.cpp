// A preloaded key is written twice. The first pass grows the tables and shows how long a pass takes. The second gives
// the true deadlines, and meanwhile any rehash that the first left comes to its end, as the model assumes.
#include "live/preloader.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

/// Time to connect the clients and apply the last settings.
constexpr Duration head_start = 40ms;

class Preloader {
public:
    Preloader(const Scenario& scenario, const Workload& workload, WireCommands& commands, ServerLink& link)
        : scenario_(scenario), workload_(workload), commands_(commands), link_(link) {}

    void enter_deadlines(TtlLedger& ledger) {
        for (std::size_t at = 0; at < scenario_.keys.size(); ++at) {
            const auto group = static_cast<GroupId>(at);
            const bool is_named = std::ranges::any_of(
                scenario_.clients, [&](const ClientSpec& client) { return client.enabled && client.group == group; });
            for (std::uint64_t index = 0; index < size_of(group); ++index) {
                const PreloadedKey key = workload_.preloaded_key(group, index);
                if (has_history()) commands_.prepare_restore(key.shape, link_);
                if (key.deadline == no_deadline) continue;
                if (is_named) {
                    ledger.note(set_request(group, index, key), Status::ok, run_start);
                } else {
                    ledger.count(key.deadline);
                }
                if (index % 100'000 == 0) HeldSignals::check();
            }
        }
    }

    /// A pass that ends after `start` is void, since keys may have died.
    void write_all(WallClock::time_point start) {
        for (std::size_t at = 0; at < scenario_.keys.size(); ++at) {
            const auto group = static_cast<GroupId>(at);
            if (size_of(group) == 0) continue;
            link_.call({"SELECT", std::to_string(scenario_.keys[group].db)});
            std::uint64_t index = 0;
            link_.pipeline([&] {
                write(group, index, start);
                return ++index < size_of(group);
            });
        }
    }

    /// Puts the start of the run on a whole millisecond of the server's clock, at least `delay` from now.
    WallClock::time_point pick_start(Duration delay) {
        const Duration unix_now = std::chrono::system_clock::now().time_since_epoch();
        const Millis unix_start = std::chrono::ceil<Millis>(unix_now + delay);
        commands_.set_start(unix_start);
        age_ = delay;
        return WallClock::now() + (unix_start - unix_now);
    }

private:
    [[nodiscard]] std::uint64_t size_of(GroupId group) const { return scenario_.keys[group].keys_at_start(); }

    [[nodiscard]] bool has_history() const {
        const Ranking ranking = scenario_.server.policy.ranking;
        return ranking == Ranking::lru || ranking == Ranking::lrm || ranking == Ranking::lfu;
    }

    [[nodiscard]] Request set_request(GroupId group, std::uint64_t index, const PreloadedKey& key) const {
        return {.key = key.position,
                .index = index,
                .ttl = key.deadline.time_since_epoch(),
                .shape = key.shape,
                .db = scenario_.keys[group].db,
                .op = Op::set,
                .effect = key.deadline == no_deadline ? TtlEffect::clear : TtlEffect::at};
    }

    void write(GroupId group, std::uint64_t index, WallClock::time_point start) {
        const PreloadedKey key = workload_.preloaded_key(group, index);
        const Request set = set_request(group, index, key);
        if (!has_history()) {
            commands_.queue(set, link_);
        } else if (scenario_.server.policy.ranking == Ranking::lfu) {
            const std::int64_t decay_s = std::int64_t{60} * scenario_.server.lfu_decay_time;
            const std::int64_t lost = decay_s == 0 ? 0 : key.idle_s / decay_s;
            commands_.queue_restore(set, "FREQ", std::max<std::int64_t>(0, key.frequency - lost), link_);
        } else {
            // Every key gains the age that the first has at the start, so the order of loading does not show.
            const auto behind_first = std::chrono::round<std::chrono::seconds>(age_ - (start - WallClock::now()));
            commands_.queue_restore(set, "IDLETIME", key.idle_s + behind_first.count(), link_);
        }
        commands_.queue_finish(set, link_);
    }

    const Scenario& scenario_;
    const Workload& workload_;
    WireCommands& commands_;
    ServerLink& link_;
    Duration age_{};  ///< of the first key of a pass, at the start of the run
};

}  // namespace

WallClock::time_point preload(const Scenario& scenario, const Workload& workload, WireCommands& commands,
                              TtlLedger& ledger, ServerLink& link) {
    Preloader preloader(scenario, workload, commands, link);
    preloader.enter_deadlines(ledger);

    const WallClock::time_point began = WallClock::now();
    preloader.write_all(preloader.pick_start(24h));
    for (Duration allowed = (WallClock::now() - began) * 5 / 4 + head_start;; allowed *= 2) {
        const WallClock::time_point start = preloader.pick_start(allowed + head_start);
        preloader.write_all(start);
        if (WallClock::now() + head_start < start) return start;
    }
}

}  // namespace ttlsim
