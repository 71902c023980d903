#include "server/literal_server.hpp"

namespace ttlsim::literal {

Reply Server::execute(const Request& request) {
    const Position key = request.key;
    // SET looks its key up several times.
    for (int lookups = request.op == Op::set ? 3 : 1; lookups != 0; --lookups) main_.step_for(key);
    for (int lookups = request.op == Op::set ? 2 : 1; lookups != 0; --lookups) expires_.step_for(key);
    main_.moved = expires_.moved = {};
    if (deadlines_.contains(key) && now() > deadlines_[key]) remove(key);

    const bool exists = deadlines_.contains(key);
    const Deadline current = exists ? deadlines_[key] : no_deadline;
    Deadline wanted = current;
    if (request.effect == TtlEffect::clear) wanted = no_deadline;
    if (request.effect == TtlEffect::after) wanted = now() + request.ttl;
    if (request.effect == TtlEffect::at) wanted = Deadline{request.ttl};
    const Conditions only_if = request.only_if;

    if (request.op == Op::set) {
        if ((only_if.nx && exists) || (only_if.xx && !exists)) return {Status::unmet, exists ? 1 : 0};
        if (!exists) {
            main_.insert(key);
            deadlines_[key] = no_deadline;
        }
        set_deadline(key, wanted);
        return {Status::ok, exists ? 1 : 0};
    }
    if (!exists) return {Status::missing};
    if (request.op == Op::pttl) return {Status::ok, current == no_deadline ? -1 : (current - now()).count()};
    if (request.op == Op::expire) {
        if (wanted == no_deadline && current == no_deadline) return {Status::unmet};
        if (only_if.nx && current != no_deadline) return {Status::unmet};
        if (only_if.xx && current == no_deadline) return {Status::unmet};
        if ((only_if.gt && wanted <= current) || (only_if.lt && wanted >= current)) return {Status::unmet};
    }
    if (request.op == Op::del || (request.effect != TtlEffect::keep && wanted <= now())) {
        remove(key);
    } else {
        set_deadline(key, wanted);
    }
    return {};
}

void Server::set_deadline(Position key, Deadline deadline) {
    Deadline& current = deadlines_[key];
    if (current == no_deadline && deadline != no_deadline) expires_.insert(key);
    if (current != no_deadline && deadline == no_deadline) expires_.erase(key);
    current = deadline;
}

void Server::remove(Position key) {
    set_deadline(key, no_deadline);
    main_.step_for(key);
    main_.erase(key);
    deadlines_.erase(key);
}

void Server::idle_until(Instant instant) {
    const auto until_ns = static_cast<double>((instant - run_start).count());
    while (next_tick_ns_ <= until_ns) {
        now_ns_ = next_tick_ns_;
        const bool out_of_time = expiry_cycle(25e6);
        main_.shrink_if_due();
        expires_.shrink_if_due();
        rehash();
        next_tick_ns_ = now_ns_ + 100.5e6;  // half a millisecond for the sleep's rounding
        if (out_of_time) expiry_cycle(1e6);
    }
    now_ns_ = std::max(now_ns_, until_ns);
}

bool Server::expiry_cycle(double budget_ns) {
    const double start_ns = now_ns_;
    for (int round = 1; expires_.size() != 0; ++round) {
        const std::size_t wanted = std::min<std::size_t>(20, expires_.size());
        std::size_t sampled = 0;
        std::size_t dead = 0;
        for (std::size_t steps = 0; sampled < wanted && steps < 20 * wanted; ++steps) {
            std::vector<Table::Key> keys;
            double buckets = 0;
            const bool sparse = expires_.size() * 100 < expires_.buckets();
            cursor_ = sparse ? 0 : expires_.scan(cursor_, keys, buckets);
            now_ns_ += buckets * costs_.bucket + static_cast<double>(keys.size()) * costs_.examine;
            sampled += keys.size();
            for (const Table::Key key : keys) {
                if (now() <= deadlines_[key]) continue;
                remove(key);
                charge_rehash(main_);
                now_ns_ += costs_.reclaim;
                ++dead;
            }
            if (cursor_ == 0) return false;
        }
        if (round % 16 == 0 && now_ns_ - start_ns > budget_ns) return true;
        if (sampled != 0 && dead * 100 / sampled <= 10) return false;
    }
    return false;
}

void Server::rehash() {
    const double until_ns = now_ns_ + 1e6;
    for (Table* table : {&main_, &expires_}) {
        while (table->rehashing() && now_ns_ < until_ns) {
            table->step();
            charge_rehash(*table);
        }
    }
}

void Server::charge_rehash(Table& table) {
    now_ns_ += table.moved.keys * costs_.rehash_key * (table.shrinking() ? 0.6 : 1);
    now_ns_ += table.moved.buckets * costs_.rehash_bucket;
    table.moved = {};
}

}  // namespace ttlsim::literal
