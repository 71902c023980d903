// The replies of the commands on collections, and of the others that the model runs from their actions as they stand.
#include <fmt/format.h>

#include "shell/answers.hpp"

namespace ttlsim {
namespace {

void refuse_if_failed(const Call& call, const NamedServer::Outcome& outcome) {
    const Op op = call.actions.back().op;
    const Status status = outcome.last.status;
    if (status == Status::missing && (op == Op::replace || op == Op::attach)) throw ErrorReply("ERR no such key");
    if (status == Status::not_a_number) throw ErrorReply("ERR hash value is not an integer");
    if (status != Status::out_of_range) return;
    if (op == Op::replace) throw ErrorReply("ERR index out of range");
    if (op == Op::extend) throw ErrorReply("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    throw ErrorReply(call.actions.back().type == ValueType::zset ? "ERR resulting score is not a number (NaN)"
                                                                 : "ERR increment or decrement would overflow");
}

Response field_time(const Member& field, const Call& call, const NamedServer& server) {
    if (field.copies == 0) return Response::integer(-2);
    if (field.deadline() == no_deadline) return Response::integer(-1);
    const Millis unit = call.time_form.unit;
    const Millis time = server.unix_time_of(field.deadline()) -
                        (call.time_form.effect == TtlEffect::after ? server.unix_time() : Millis{});
    const Millis rounding = call.dialect.family == Family::redis ? unit - Millis{1} : unit / 2;
    return Response::integer((time + rounding) / unit);
}

}  // namespace

Response answer_about_elements(const Call& call, NamedServer& server) {
    NamedServer::Outcome outcome = server.run(call);
    refuse_if_failed(call, outcome);
    std::vector<Member>& members = outcome.listing.members;
    std::vector<std::int64_t>& codes = outcome.listing.codes;
    const Action& first = call.actions.front();
    const bool is_missing = outcome.last.status == Status::missing;
    if (is_missing && first.op == Op::fetch) members.assign(call.details.front().atoms.size(), {.copies = 0});
    if (is_missing && first.op == Op::expire_fields) codes.assign(call.details.front().atoms.size(), -2);

    const auto name = [&](const Member& member) { return Response::bulk(server.text_of(member.name)); };
    const auto item = [&](const Member& member) {
        return member.copies != 0 ? Response::bulk(server.text_of(member.value)) : Response{};
    };
    const auto presence = [](const Member& member) { return Response::integer(member.copies); };
    const auto each = [](const auto& all, const auto& word) {
        std::vector<Response> items;
        items.reserve(all.size());
        for (const auto& one : all) items.push_back(word(one));
        return Response::array(std::move(items));
    };
    switch (call.answer) {
        case Answer::number: return Response::integer(outcome.last.value);
        case Answer::moved: return Response::integer(outcome.last.status == Status::ok);
        case Answer::item: return members.empty() ? Response{} : item(members.front());
        case Answer::items: return each(members, item);
        case Answer::item_length: return Response::integer(members.front().value.text_length());
        case Answer::item_number: return Response::integer(members.front().value.id);
        case Answer::present: return presence(members.front());
        case Answer::presence: return each(members, presence);
        case Answer::member: return members.empty() ? Response{} : name(members.front());
        case Answer::members_or_nil: return is_missing ? Response{} : each(members, name);
        case Answer::members: return each(members, name);
        case Answer::pairs: {
            std::vector<Response> items;
            for (const Member& member : members) items.insert(items.end(), {name(member), item(member)});
            return Response::array(std::move(items));
        }
        case Answer::rank: return codes.empty() ? Response{} : Response::integer(codes.front());
        case Answer::codes: return each(codes, Response::integer);
        case Answer::field_times:
            return each(members, [&](const Member& field) { return field_time(field, call, server); });
        case Answer::entry_id:
            if (is_missing) return {};
            return Response::bulk(first.value.ends_with('*') ? fmt::format("{}-{}", codes[0], codes[1])
                                                             : std::string(first.value));
        default: return Response::ok();
    }
}

}  // namespace ttlsim
