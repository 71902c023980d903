#include "run/simulation.hpp"

#include <algorithm>

#include "run/condition.hpp"
#include "run/summary.hpp"

namespace ttlsim {
namespace {

/// An open run gives up on writers that have been refused this long, once nothing is left to expire.
constexpr std::chrono::hours longest_refusal{1};

bool reads_stamps(const Settings& settings) {
    const Ranking ranking = settings.policy.ranking;
    return ranking == Ranking::lru || ranking == Ranking::lfu || ranking == Ranking::lrm;
}

void apply(const Change& change, Settings& settings) {
    for (const Change::Assignment& assignment : change.server) assignment.setting->set(settings, assignment.value);
}

bool ever_reads_stamps(const Scenario& scenario) {
    Settings settings = scenario.server;
    return reads_stamps(settings) || std::ranges::any_of(scenario.changes, [&](const Change& change) {
               apply(change, settings);
               return reads_stamps(settings);
           });
}

std::uint64_t counted_keys(const Scenario& scenario) {
    std::uint64_t keys = 0;
    for (const GroupSpec& group : scenario.keys) keys += group.count.value_or(0);
    return keys;
}

}  // namespace

Result simulate(const Scenario& scenario, const Progress& progress) {
    return Simulation(scenario).run(progress);
}

Simulation::Simulation(const Scenario& scenario)
    : scenario_(scenario),
      end_(run_start + scenario.duration.value_or(open_run_cap)),
      one_way_(scenario.machine.round_trip() / 2),
      workload_(scenario.keys, scenario.clients, scenario.seed),
      preloads_(workload_.preloads()),
      server_(scenario.server, {.machine = scenario.machine,
                                .shapes = workload_.shapes(),
                                .preloads = preloads_,
                                .groups = workload_.group_names().size(),
                                .seed = scenario.seed,
                                .store = {ever_reads_stamps(scenario), counted_keys(scenario)},
                                .horizon = millisecond_of(end_)}),
      sampler_(scenario) {
    server_.average_from(run_start + scenario.warmup);
    for (const Client& client : workload_.clients()) {
        awaited_.push_back(client.spec().prolongs_run(scenario.keys));
        clients_awaited_ += static_cast<std::size_t>(awaited_.back());
        schedule(server_.connect(), run_start);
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
        while (sampler_.next_time() <= wake) sampler_.sample(server_);
        if (next_change <= wake) {
            server_.sleep_until(wake);
            apply_next_change();
            next_change = next_change_time();
        }
        step(wake);
        if (!scenario_.duration && drained()) {
            end_ = server_.now();
            break;
        }
        if (turns % turns_between_reports == 0 && progress) progress(share_done());
    }

    Series series = sampler_.finish(server_, end_);
    server_.finish(end_);
    Result result = summarize(scenario_, workload_, server_, end_);
    result.scenario.sample_every = sampler_.interval();
    result.series = std::move(series);
    judge(result);
    return result;
}

[[gnu::always_inline]] inline void Simulation::step(Instant wake) {
    const std::span<Client> clients = workload_.clients();
    server_.sleep_until(wake);
    while (arrivals_.next_time() <= wake) {
        const Instant sent = arrivals_.next_time() - one_way_;
        const ConnectionId id = arrivals_.pop();
        server_.submit(id, clients[id].send(sent));
    }
    const std::span<const ConnectionId> answered = server_.turn();
    const Instant received = server_.now() + one_way_;
    for (const ConnectionId id : answered) {
        clients[id].receive(server_.replies(id), received);
        schedule(id, received);
    }
}

[[gnu::always_inline]] inline void Simulation::schedule(ConnectionId id, Instant not_before) {
    if (const Instant due = workload_.clients()[id].due(); due != never) {
        arrivals_.schedule(std::max(due, not_before) + one_way_, id);
    } else if (awaited_[id]) {
        --clients_awaited_;
    }
}

void Simulation::apply_next_change() {
    Settings settings = server_.state().settings;
    apply(scenario_.changes[changes_applied_++], settings);
    server_.configure(settings);
}

Instant Simulation::next_change_time() const {
    return changes_applied_ < scenario_.changes.size() ? scenario_.changes[changes_applied_].at : never;
}

inline bool Simulation::drained() const {
    const ServerState& state = server_.state();
    return (clients_awaited_ == 0 || retries_in_vain()) && !state.has_memory_to_reclaim() &&
           !state.keyspace.ledger.awaits_deaths() && next_change_time() == never;
}

bool Simulation::retries_in_vain() const {
    const std::optional<Instant> since = server_.refusing_since();
    return since && server_.now() - *since > longest_refusal &&
           std::ranges::all_of(workload_.clients(), [](const Client& client) {
               return client.is_retrying() || client.due() == never || client.spec().only_watches();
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
