#include "server/process/process.hpp"

#include <algorithm>
#include <utility>

namespace ttlsim {

Process::Process(ServerState& state, const Machine& machine)
    : state_(state),
      limit_(machine.memory != 0 ? state.fixed(machine.memory) : Memory::unlimited),
      child_(state, machine),
      replication_(state, child_),
      subscribers_(state),
      defrag_(state),
      decay_(state.version.heap.purge_delay) {
    measure();
}

void Process::tick() {
    const Duration elapsed = state_.clock.now() - std::exchange(last_tick_, state_.clock.now());
    if (state_.settings.replicas > 0) replication_.tick(elapsed);
    if (state_.settings.subscribers > 0) subscribers_.tick(elapsed);
    measure();
    if (killed_) return;
    if (child_.is_running()) {
        child_.end_if_done();
        if (!child_.is_running()) measure();
    }
    fork_if_wanted();
    defrag_.tick();
}

void Process::fork_if_wanted() {
    const bool syncs = replication_.wants_child() && !child_.is_running();
    if (const auto purpose = syncs ? Child::Purpose::full_sync : child_.wanted()) {
        measure();
        child_.start(*purpose, last_.rss(), last_.unpurged);
    }
    // BGSAVE fails while there is a child, but BGREWRITEAOF waits for its turn.
    state_.chores.bgsave = false;
}

void Process::do_what_is_due() {
    if (std::exchange(state_.chores.pending, false)) {
        if (std::exchange(state_.chores.purge, false)) {
            measure();
            decay_.purge();
            measure();
        }
        fork_if_wanted();
    }
    if (state_.clock.now() >= defrag_.next_slice()) defrag_.run_slice();
}

void Process::measure() {
    constexpr Bytes bytes_a_slab = 128;
    constexpr Bytes bytes_a_page = 8;
    if (killed_) return;
    const Memory& memory = state_.keyspace.memory;
    const PageCounts pages = state_.keyspace.heap().counts();
    Residence now{.at = state_.clock.now(),
                  .used = memory.used(),
                  .buffers = memory.of(Account::replication) + memory.of(Account::replica_buffers) +
                             memory.of(Account::subscribers),
                  // The tracked blocks give only the waste, so a heap without any comes out exact.
                  .stranded = std::max(pages.touched - pages.live, -memory.of(Account::keys) / 5)};
    now.unpurged = decay_.follow(now.used + now.stranded, now.at);
    // The allocator never gives its records back.
    metadata_ = std::max(metadata_, pages.slabs * bytes_a_slab + now.rss() / page_bytes * bytes_a_page);
    now.overhead = state_.fixed(state_.version.process_bytes) + metadata_;
    now.copied = child_.private_bytes(now.unpurged);

    last_ = now;
    peak_rss_ = std::max(peak_rss_, now.rss());
    peak_copied_ = std::max(peak_copied_, now.copied);
    peak_buffers_ = std::max(peak_buffers_, now.buffers);
    test_limit(now);
}

void Process::note_waiting(Bytes waiting) {
    Residence now = last_;
    now.at = state_.clock.now();
    now.waiting = waiting;
    test_limit(now);
}

void Process::test_limit(const Residence& residence) {
    if (killed_ || residence.footprint() <= peak_.footprint()) return;
    peak_ = residence;
    killed_ = peak_.footprint() > limit_;
}

Instant Process::idle_until() const {
    const bool settled = !child_.is_running() && !defrag_.is_running() && !has_work() && decay_.is_settled() &&
                         replication_.is_settled() && subscribers_.is_settled();
    return settled ? child_.next_save() : run_start;
}

bool Process::has_work() const {
    const Settings& settings = state_.settings;
    return child_.is_running() || state_.chores.rewrite_aof || defrag_.has_work() ||
           (!settings.replicas_stalled && !replication_.is_settled()) ||
           (!settings.subscribers_stalled && !subscribers_.is_settled());
}

}  // namespace ttlsim
