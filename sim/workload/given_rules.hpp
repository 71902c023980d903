#pragma once

#include <string>
#include <vector>

#include "workload/spec.hpp"

// Which TTLs keys get. Scripts draw by these rules, and all who reason about a scenario read the same ones.

namespace ttlsim {

/// The TTLs that one source gives to keys of a group, or to their hash fields.
struct GivenRule {
    std::vector<From<TtlRule>> in_turn;  ///< from the start, and from each change; an empty rule gives no TTL
    std::string path;                    ///< that sets it for the whole run; empty if it changes, or stands in a `send`
    const ClientSpec* writer = nullptr;  ///< null for the preloaded keys
    bool is_on_fields = false;

    /// Once every change has been made.
    [[nodiscard]] const TtlRule& last() const { return in_turn.back().value; }
};

/// What a client's writes, refills and {ttl} draw from: its own rule from when it has one, or else its group's.
GivenRule drawn_rule(const ClientSpec& client, const GroupSpec& group);

/// Whether {ttl} in a command on fields draws from the group's `field_ttl` instead.
inline bool draws_field_ttl(const ClientSpec& client, const GroupSpec& group) {
    return !group.field_ttl.empty() && client.ttl.empty() && client.later_ttls.empty();
}

/// All that a client of `group` gives, drawn or spelt out. None if it neither makes a key nor sets a TTL.
std::vector<GivenRule> rules_given_by(const ClientSpec& client, const GroupSpec& group);

std::vector<GivenRule> rules_at_start(const GroupSpec& group);

/// Those at the start, and then those of the enabled clients.
std::vector<GivenRule> rules_given_to(const GroupSpec& group, std::size_t index,
                                      const std::vector<ClientSpec>& clients);

}  // namespace ttlsim
