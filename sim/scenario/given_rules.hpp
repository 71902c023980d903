#pragma once

#include <string>
#include <vector>

#include "workload/spec.hpp"

namespace ttlsim {

/// A TTL rule that keys of a group get, or their hash fields, once every change has been made.
struct GivenRule {
    TtlRule rule;                        ///< empty: they get no TTL
    std::string path;                    ///< that sets it for the whole run; empty if it changes, or stands in a `send`
    const ClientSpec* writer = nullptr;  ///< null for the preloaded keys
    bool is_on_fields = false;
};

/// The rules of a client that writes to `group`.
std::vector<GivenRule> rules_given_by(const ClientSpec& client, const GroupSpec& group);

std::vector<GivenRule> rules_at_start(const GroupSpec& group);

}  // namespace ttlsim
