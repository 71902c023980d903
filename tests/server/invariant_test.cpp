#include <map>

#include "server/server.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

Settings random_settings(const Version& version, Random& random) {
    Settings settings(version);
    settings.hz = random.below(2) == 0 ? 10 : 200;
    settings.cluster_enabled = random.below(3) == 0;
    settings.cluster_slots = static_cast<int>(1 + random.below(40));
    settings.policy = eviction_policies()[random.below(eviction_policies().size())];
    settings.replicas = static_cast<int>(random.below(2));
    settings.replica_lag = 20ms;
    return settings;
}

/// Sends a server random commands, and keeps its own account of what was written.
class Audit {
public:
    Audit(const Version& version, std::uint64_t seed)
        : random_(seed, version.name),
          server_(random_settings(version, random_),
                  {.machine = machine_, .shapes = shapes_, .groups = 2, .seed = seed}),
          connection_(server_.connect()) {
        shapes_.add({.group = 0, .key_bytes = 8, .value_bytes = 20});
        shapes_.add({.group = 1, .key_bytes = 40, .value_bytes = 700});
        for (const Op op : {Op::get, Op::set, Op::expire, Op::del, Op::scan, Op::keys}) call({.index = 1, .op = op});
        call({.op = Op::del});
        const Memory& memory = server_.state().keyspace.memory;
        overhead_ = memory.used() - varying_overhead();
        Settings limited = server_.state().settings;
        if (seed % 2 == 0) limited.maxmemory = memory.used() + 40'000;
        server_.configure(limited);
    }

    void random_command() {
        constexpr std::array ops{Op::get, Op::set, Op::set, Op::set, Op::expire, Op::del, Op::scan};
        const std::uint64_t index = random_.below(1500);
        Request request{.key = scramble(index) >> 1U, .index = 5, .ttl = Millis{1 + random_.below(900)}};
        request.shape = static_cast<ShapeId>(index % 2);
        request.db = static_cast<DbIndex>(index % 3 * 5);
        request.op = ops.at(random_.below(ops.size()));
        if (request.op == Op::set || request.op == Op::expire) {
            request.effect = random_.below(5) == 0 ? TtlEffect::clear : TtlEffect::after;
        }
        const Reply reply = call(request);
        if (request.op != Op::scan && reply.status != Status::refused) note(request, reply);
        idle(Millis{random_.below(2)});
    }

    /// The keys that are present, by KEYS and the ledger, are those that were written and have not gone.
    void check_accounts() {
        const ServerState& state = server_.state();
        const Counters& counters = state.counters;
        REQUIRE(state.keyspace.size() == created_ - deleted_ - counters.expired() - counters.evicted());

        KeysAndBytes all;
        KeysAndBytes dead;
        for (Database* database : state.keyspace.databases()) {
            std::int64_t with_ttl = 0;
            KeyWalk everything;
            database->walk(everything, {}, [&](const Record& record) {
                const KeysAndBytes one{1, state.keyspace.bytes_of(record)};
                all += one;
                if (record.deadline() <= now()) dead += one;
                with_ttl += static_cast<int>(record.has_ttl());
                return KeyFate::keep;
            });
            REQUIRE(database->size(KeySet::all_keys) == everything.met);
            REQUIRE(database->size(KeySet::ttl_keys) == with_ttl);
        }
        REQUIRE(all.keys == state.keyspace.size());
        REQUIRE(state.keyspace.memory.of(Account::keys) == all.bytes);
        REQUIRE(state.keyspace.memory.used() == overhead_ + varying_overhead() + all.bytes);
        REQUIRE(state.keyspace.ledger.total().dead.keys == dead.keys);
        REQUIRE(state.keyspace.ledger.total().dead.bytes == dead.bytes);
        REQUIRE(live_keys_lost_ <= counters.evicted_live);
    }

    [[nodiscard]] const Counters& counters() const { return server_.state().counters; }

private:
    [[nodiscard]] Bytes varying_overhead() const {
        const Memory& memory = server_.state().keyspace.memory;
        return memory.of(Account::tables) + memory.of(Account::replication);
    }

    [[nodiscard]] Deadline now() const { return millisecond_of(server_.now()); }

    Reply call(const Request& request) {
        server_.submit(connection_, Batch({&request, 1}));
        server_.turn();
        return server_.replies(connection_).front();
    }

    void idle(Duration duration) {
        const Instant until = server_.now() + duration;
        while (server_.next_wake() < until) {
            server_.sleep_until(server_.next_wake());
            server_.turn();
        }
        server_.sleep_until(until);
        server_.observe(until);
    }

    void note(const Request& request, Reply reply) {
        const bool found = request.op == Op::set ? reply.value == 1 : reply.status != Status::missing;
        const auto known = written_.find(request.key);
        const bool live = known != written_.end() && known->second >= now();
        if (found && !live) FAIL("a dead or absent key was served");
        // On some versions the cycle takes a key in the millisecond of its deadline.
        if (!found && live && known->second > now()) ++live_keys_lost_;

        created_ += static_cast<int>(request.op == Op::set && !found);
        deleted_ += static_cast<int>(request.op == Op::del && found);
        if (request.op == Op::set || (request.op == Op::expire && found)) {
            written_[request.key] = request.effect == TtlEffect::clear ? no_deadline : now() + request.ttl;
        } else if (!found || request.op == Op::del) {
            written_.erase(request.key);
        }
    }

    Random random_;
    Machine machine_;  ///< on which work is free, so that the audit knows each command's instant
    Shapes shapes_;
    Server server_;
    ConnectionId connection_;
    Bytes overhead_ = 0;
    std::map<Position, Deadline> written_;
    std::int64_t created_ = 0;
    std::int64_t deleted_ = 0;
    std::int64_t live_keys_lost_ = 0;
};

TEST_CASE("no dead key is served, no live key expires, and every key and byte is accounted for") {
    std::int64_t evicted = 0;
    for (const Version& version : versions()) {
        for (const std::uint64_t seed : {1U, 2U, 4U}) {
            CAPTURE(version.name, seed);
            Audit audit(version, seed);
            for (int step = 1; step <= 4000; ++step) {
                audit.random_command();
                if (step % 500 == 0) audit.check_accounts();
            }
            CHECK(audit.counters().expired() + audit.counters().evicted() > 0);
            evicted += audit.counters().evicted();
        }
    }
    CHECK(evicted > 1000);
}

}  // namespace
}  // namespace ttlsim
