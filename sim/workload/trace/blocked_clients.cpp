#include "workload/trace/blocked_clients.hpp"

#include <algorithm>

namespace ttlsim {

void BlockedClients::note(std::span<const Request> requests, std::span<const Reply> replies, Instant now) {
    for (std::size_t at = 0; at < requests.size(); ++at) {
        const Request& request = requests[at];
        if (request.detail == nullptr) continue;
        if ((request.op == Op::push || request.op == Op::put) && replies[at].status == Status::ok) {
            const std::int64_t atoms = std::ssize(request.detail->atoms);
            wake(request.key, std::max<std::int64_t>(request.op == Op::put ? atoms / 2 : atoms, 1), now);
        } else if (request.detail->blocks && request.link == Link::none) {
            std::size_t end = at + 1;
            while (end < requests.size() && requests[end].link != Link::none) ++end;
            if (replies[end - 1].status == Status::missing) park(requests.subspan(at, end - at), now);
        }
    }
    sent_.clear();
}

void BlockedClients::park(std::span<const Request> command, Instant now) {
    const Millis timeout = command.front().ttl;
    const auto waiter = std::make_shared<Waiter>(
        Waiter{{command.begin(), command.end()}, {}, timeout > Millis{} ? now + timeout : never});
    waiter->details.reserve(command.size());
    for (Request& request : waiter->requests) {
        request.detail = &waiter->details.emplace_back(*request.detail);
        if (request.op != Op::pop) continue;
        auto& queue = waiting_[request.key];
        while (!queue.empty() && (queue.front()->is_awake || queue.front()->until < now)) queue.pop_front();
        queue.push_back(waiter);
    }
}

void BlockedClients::wake(Position key, std::int64_t elements, Instant now) {
    const auto found = waiting_.find(key);
    if (found == waiting_.end()) return;
    for (auto& queue = found->second; elements > 0 && !queue.empty(); queue.pop_front()) {
        if (queue.front()->is_awake || queue.front()->until < now) continue;
        woken_.emplace_back(queue.front())->is_awake = true;
        --elements;
    }
    if (found->second.empty()) waiting_.erase(found);
}

std::span<const Request> BlockedClients::take_woken() {
    sent_.swap(woken_);
    batch_.clear();
    for (const auto& waiter : sent_) batch_.insert(batch_.end(), waiter->requests.begin(), waiter->requests.end());
    return batch_;
}

}  // namespace ttlsim
