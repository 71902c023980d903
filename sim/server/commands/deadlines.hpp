#pragma once

#include <algorithm>

#include "command/request.hpp"

// What the commands on keys and those on fields share.
namespace ttlsim {

/// The deadline that a request gives to what has `current`.
inline Deadline deadline_after(const Request& request, Deadline now, Deadline current) {
    if (request.effect == TtlEffect::keep) return current;
    if (request.effect == TtlEffect::clear) return no_deadline;
    const Deadline from = request.effect == TtlEffect::after ? now : Deadline{};
    return std::clamp(from + std::min(request.ttl, no_deadline - Deadline{}), Deadline{}, latest_deadline);
}

/// The conditions of the EXPIRE family, for which no TTL is an endless one.
inline bool allows(Conditions only_if, Deadline current, Deadline wanted) {
    const bool has_ttl = current != no_deadline;
    return !((only_if.nx && has_ttl) || (only_if.xx && !has_ttl) || (only_if.gt && wanted <= current) ||
             (only_if.lt && wanted >= current));
}

}  // namespace ttlsim
