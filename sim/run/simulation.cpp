#include "run/simulation.hpp"

#include <algorithm>

#include "run/reading/client_result.hpp"
#include "run/reading/summary.hpp"
#include "scenario/changes.hpp"

namespace ttlsim {
namespace {

/// An open run gives up on writers that have been refused this long, once nothing is left to expire.
constexpr std::chrono::hours longest_refusal{1};

std::uint64_t counted_keys(const Scenario& scenario) {
    std::uint64_t keys = 0;
    for (const GroupSpec& group : scenario.keys) keys += group.count.value_or(group.keys_at_start());
    return keys;
}

}  // namespace

Simulation::Simulation(const Scenario& scenario, std::uint32_t one_in)
    : scenario_(scenario),
      end_(run_start + scenario.duration.value_or(open_run_cap)),
      one_way_(scenario.machine.round_trip() / 2),
      workload_(scenario.keys, scenario.clients, access_rules(scenario), scenario.seed),
      preloads_(workload_.preloads()),
      server_(scenario.server,
              {.machine = scenario.machine,
               .shapes = workload_.shapes(),
               .preloads = preloads_,
               .groups = workload_.group_names().size(),
               .seed = scenario.seed,
               .store = {access_rules(scenario).measure != AccessRules::Measure::nothing, counted_keys(scenario)},
               .horizon = millisecond_of(end_),
               .one_in = one_in}),
      series_(scenario) {
    server_.average_from(run_start + scenario.warmup);
    callers_.reserve(workload_.clients().size());
    for (Client& client : workload_.clients()) {
        const auto first = static_cast<ConnectionId>(owners_.size());
        Caller& caller = callers_.emplace_back(Caller{client, first, client.spec().prolongs_run(scenario.keys)});
        owners_.resize(first + client.spec().connections, &caller);
        for (std::size_t id = first; id < owners_.size(); ++id) server_.connect();
        clients_awaited_ += static_cast<std::size_t>(caller.awaited);
        schedule(caller);
    }
}

Result Simulation::run(const Progress& progress) {
    constexpr std::int64_t turns_between_reports = 256;
    Instant next_change = next_change_time();
    for (std::int64_t turns = 1;; ++turns) {
        const Instant next_event = std::min({arrivals_.next_time(), next_change, end_});
        server_.expect_nothing_until(next_event);
        const Instant wake = std::max(server_.now(), std::min(server_.next_wake(), next_event));
        if (wake >= end_) break;
        while (series_.next_time() <= wake) series_.take_next(server_);
        if (next_change <= wake) {
            server_.sleep_until(wake);
            server_.configure(after(scenario_.changes[changes_applied_++], server_.state().settings));
            next_change = next_change_time();
        }
        step(wake);
        if (server_.process().is_killed() || (!scenario_.duration && drained())) {
            end_ = server_.now();
            break;
        }
        if (turns % turns_between_reports == 0 && progress) progress(share_done());
    }

    Series series = series_.finish(server_, end_);
    Result result = summarize(scenario_, workload_, server_, end_);
    result.summary.hit_rate = series_.hit_rate_after_warmup(server_.state().counters);
    result.scenario.sample_every = series_.interval();
    result.series = std::move(series);
    if (server_.state().one_in != 1) correct_for_hot_keys(result, workload_.clients());
    return result;
}

[[gnu::always_inline]] inline void Simulation::exchange(std::span<Caller* const> callers, Instant wake) {
    server_.sleep_until(wake);
    for (const Caller* caller : callers) {
        while (caller->client.due() <= wake - one_way_) {
            const auto [connection, batch] = caller->client.send(caller->client.due(), wake - one_way_);
            server_.submit(caller->first_connection + connection, batch);
        }
    }
    const std::span<const ConnectionId> answered = server_.turn();
    const Instant received = server_.now() + one_way_;
    for (const ConnectionId id : answered) {
        owners_[id]->client.receive(id - owners_[id]->first_connection, server_.replies(id), received);
    }
}

inline void Simulation::serve_alone(Caller* caller) {
    // Few enough that progress is still reported.
    constexpr int most_turns = 256;
    // Without a duration, any turn of a client that the run does not wait for could be its last.
    if (!scenario_.duration && !caller->awaited) return;
    const Instant horizon = std::min({arrivals_.next_time(), next_change_time(), series_.next_time(), end_});
    const Client& client = caller->client;
    for (int turns = 0; turns < most_turns && client.due() <= server_.next_wake() - one_way_; ++turns) {
        const Instant wake = std::max(server_.now(), client.due() + one_way_);
        if (wake >= horizon || client.awaits_replies() || server_.process().is_killed()) return;
        exchange({&caller, 1}, wake);
    }
}

[[gnu::always_inline]] inline void Simulation::step(Instant wake) {
    while (arrivals_.next_time() <= wake) calling_.push_back(arrivals_.pop());
    exchange(calling_, wake);
    if (calling_.size() == 1) serve_alone(calling_.front());
    std::size_t still_calling = 0;
    for (Caller* caller : calling_) {
        if (caller->client.awaits_replies()) {
            calling_[still_calling++] = caller;
        } else {
            schedule(*caller);
        }
    }
    calling_.resize(still_calling);
}

[[gnu::always_inline]] inline void Simulation::schedule(Caller& caller) {
    if (const Instant due = caller.client.due(); due != never) {
        arrivals_.schedule(due + one_way_, &caller);
    } else if (caller.awaited) {
        --clients_awaited_;
    }
}

Instant Simulation::next_change_time() const {
    return changes_applied_ < scenario_.changes.size() ? scenario_.changes[changes_applied_].at : never;
}

inline bool Simulation::drained() const {
    const ServerState& state = server_.state();
    return (clients_awaited_ == 0 || retries_in_vain()) && !state.has_memory_to_reclaim() &&
           !state.keyspace.ledger.awaits_deaths() && next_change_time() == never && !server_.process().has_work();
}

bool Simulation::retries_in_vain() const {
    const std::optional<Instant> since = server_.refusing_since();
    return since && server_.now() - *since > longest_refusal &&
           std::ranges::all_of(workload_.clients(), [](const Client& client) {
               return client.is_retrying() || client.has_finished() || client.spec().only_watches();
           });
}

double Simulation::share_done() const {
    if (scenario_.duration) return to_seconds(server_.now()) / to_seconds(end_);
    const ServerState& state = server_.state();
    const auto gone = static_cast<double>(state.counters.expired() + state.counters.evicted());
    double left = 1;
    for (const Database* database : state.keyspace.databases())
        left += static_cast<double>(database->size(KeySet::ttl_keys));
    return gone / (gone + left);
}

}  // namespace ttlsim
