#pragma once

#include "workload/spec.hpp"

// Which settings can have an effect on a group or a client. The reader refuses the rest, and the writer omits them.
namespace ttlsim {

inline bool names_keys(const ClientSpec& client) {
    return !client.trace && !client.only_watches();
}

/// In a group with no count, a write makes a new key and so has nothing to pick.
inline bool picks_keys(const ClientSpec& client, const std::vector<GroupSpec>& groups) {
    return names_keys(client) &&
           (groups[*client.group].count || sends(client, {Verb::expire, Verb::get, Verb::getex, Verb::del}));
}

inline bool takes_ttl_rule(const ClientSpec& client) {
    return client.send.empty() ? client.writes() && !client.trace : client.sends_drawn_ttl || client.refill;
}

inline bool is_collection(const GroupSpec& group) {
    return is_collection(group.type);
}

inline bool has_field_lengths(const GroupSpec& group) {
    return (group.type == ValueType::hash || group.type == ValueType::stream) && !group.bytes_per_key;
}

}  // namespace ttlsim
