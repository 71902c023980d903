#include "scenario/given_rules.hpp"

#include "scenario/relevance.hpp"
#include "workload/round.hpp"

namespace ttlsim {
namespace {

GivenRule drawn_rule(const ClientSpec& client, const GroupSpec& group, bool is_on_fields) {
    if (!client.later_ttls.empty()) return {client.later_ttls.back().value, "", &client, is_on_fields};
    if (!client.ttl.empty()) return {client.ttl, "clients." + client.name + ".ttl", &client, is_on_fields};
    if (is_on_fields) return {group.field_ttl, "keys." + group.name + ".field_ttl", &client, true};
    if (!group.later_ttls.empty()) return {group.later_ttls.back().value, "", &client};
    return {group.ttl, "keys." + group.name + ".ttl", &client};
}

}  // namespace

std::vector<GivenRule> rules_given_by(const ClientSpec& client, const GroupSpec& group) {
    std::vector<GivenRule> rules;
    if (client.send.empty() ? client.writes() : client.refill.has_value())
        rules.push_back(drawn_rule(client, group, false));
    if (client.send.empty()) return rules;

    const Round round(client.send, &group);
    for (const Round::Step& step : round.steps()) {
        const Op op = step.action.op;
        const bool is_on_fields = op == Op::put || op == Op::fetch || op == Op::expire_fields;
        if (step.action.ttl.is_drawn()) rules.push_back(drawn_rule(client, group, is_on_fields));
    }
    if (!client.sent_ttl.empty()) rules.push_back({client.sent_ttl, "", &client});
    if (rules.empty() && creates_keys(client)) rules.push_back({.writer = &client});
    return rules;
}

std::vector<GivenRule> rules_at_start(const GroupSpec& group) {
    if (!group.preloaded) return {};
    std::vector<GivenRule> rules;
    if (!group.field_ttl.empty())
        rules.push_back({group.field_ttl, "keys." + group.name + ".field_ttl", nullptr, true});
    if (!group.ttl.empty() || rules.empty())
        rules.push_back({group.ttl, group.later_ttls.empty() ? "keys." + group.name + ".ttl" : ""});
    return rules;
}

}  // namespace ttlsim
