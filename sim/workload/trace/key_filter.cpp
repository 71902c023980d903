#include "workload/trace/key_filter.hpp"

#include <utility>

namespace ttlsim {

void KeyFilter::apply(TraceChunk& chunk) {
    if (keys_.to - keys_.from == 1 && one_in_ == 1) return;
    std::size_t kept = 0;
    bool keeps = false;
    bool kept_any = false;  // of the linked requests so far
    for (std::size_t at = 0; at < chunk.requests.size(); ++at) {
        Request request = chunk.requests[at];
        if (request.link == Link::none) kept_any = false;
        if (request.link == Link::then || request.link == Link::otherwise) {
            // It goes with the part that it depends on.
        } else if (has_key(request.op)) {
            // Not the position itself, which would leave the keys in one stretch of the table.
            const double place = static_cast<double>(scramble(request.key) >> 11U) * 0x1p-53;
            const bool is_on_the_node = place >= keys_.from && place < keys_.to;
            keeps = is_on_the_node && scramble(request.key ^ salt_) % one_in_ == 0;
            const double owed = (is_on_the_node ? 1.0 / one_in_ : 0) - static_cast<int>(keeps);
            shortfall_.commands += owed;
            shortfall_.reads += traits_of(request.op).reads ? owed : 0;
        } else {
            keeps = keyless_++ % one_in_ == 0;
        }
        if (!keeps) continue;
        if (!std::exchange(kept_any, true)) request.link = Link::none;
        chunk.due[kept] = chunk.due[at];
        chunk.requests[kept++] = request;
    }
    chunk.requests.resize(kept);
    chunk.due.resize(kept);
}

}  // namespace ttlsim
