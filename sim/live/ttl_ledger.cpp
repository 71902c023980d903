#include "live/ttl_ledger.hpp"

#include <algorithm>
#include <array>

#include "core/random.hpp"

namespace ttlsim {

void TtlLedger::note(const Request& request, Status status, Instant now) {
    // Of a collection, a reply does not tell whether the key is there.
    constexpr std::array telling{Op::get, Op::exists, Op::pttl, Op::set, Op::expire, Op::del, Op::unlink};
    if (std::ranges::count(telling, request.op) == 0 || (status != Status::ok && status != Status::missing)) return;
    const bool is_gone = status == Status::missing || request.op == Op::del || request.op == Op::unlink;
    if (!is_gone && request.effect == TtlEffect::keep) return;

    advance(now);
    const Position key = request.key ^ scramble(request.db);
    if (const auto old = deadlines_.find(key); old != deadlines_.end()) {
        if (const auto live = live_keys_by_deadline_.find(old->second); live != live_keys_by_deadline_.end()) {
            --live_keys_;
            if (--live->second == 0) live_keys_by_deadline_.erase(live);
        }
        deadlines_.erase(old);
    }
    if (is_gone || request.effect == TtlEffect::clear) return;
    const Deadline deadline = (request.effect == TtlEffect::at ? Deadline{} : millisecond_of(now)) + request.ttl;
    if (deadline < millisecond_of(now)) return;
    deadlines_.emplace(key, deadline);
    count(deadline);
}

void TtlLedger::count(Deadline deadline) {
    ++live_keys_by_deadline_[deadline];
    ++live_keys_;
}

void TtlLedger::advance(Instant now) {
    while (!live_keys_by_deadline_.empty() && live_keys_by_deadline_.begin()->first < millisecond_of(now)) {
        const auto passed = live_keys_by_deadline_.extract(live_keys_by_deadline_.begin());
        last_passed_ = passed.key();
        live_keys_ -= passed.mapped();
    }
}

}  // namespace ttlsim
