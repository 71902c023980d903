#include "live/wire_commands.hpp"

#include <bit>

#include "io/text.hpp"

namespace ttlsim {

WireCommands::WireCommands(const std::vector<GroupSpec>& groups, const Shapes& shapes, ServerLink& link)
    : groups_(groups), shapes_(shapes) {
    for (GroupId id = 0; const GroupSpec& group : groups) {
        if (is_collection(group.type)) {
            const Bytes bytes = std::get<Bytes>(group.bytes_per_key.value());
            collections_[id] =
                build_sample_value({.type = group.type, .stated_bytes = bytes, .elements = group.elements}, link);
        }
        ++id;
    }
}

void WireCommands::queue(const Request& request, ServerLink& link) {
    spell(request);
    link.queue(words_);
}

void WireCommands::queue_restore(const Request& set, std::string_view option, std::int64_t amount, ServerLink& link) {
    spell_restore(set);
    other_number_ = std::to_string(amount);
    words_.insert(words_.end(), {option, other_number_});
    link.queue(words_);
}

void WireCommands::prepare_restore(ShapeId shape, ServerLink& link) {
    if (!is_collection(shapes_[shape].type) && !strings_.contains(shape)) {
        strings_[shape] = build_sample_value(shapes_[shape], link);
    }
}

Reply WireCommands::read(const Request& request, const redisReply& reply, const ServerLink& link) const {
    const bool is_write = request.op == Op::set || request.op == Op::expire;
    const Status nothing = is_write ? Status::unmet : Status::missing;
    switch (reply.type) {
        case REDIS_REPLY_ERROR:
            if (!text_of(reply).starts_with("OOM")) link.fail_on(reply);
            return {Status::refused};
        case REDIS_REPLY_NIL: return {nothing};
        case REDIS_REPLY_INTEGER:
            if (request.op == Op::pttl) return {reply.integer == -2 ? nothing : Status::ok, reply.integer};
            return {has_key(request.op) && reply.integer == 0 ? nothing : Status::ok, reply.integer};
        case REDIS_REPLY_ARRAY:
            // To a client the cursor is only a token to send back.
            if (request.op != Op::scan) return {};
            return {Status::ok, std::bit_cast<std::int64_t>(to_number<Position>(text_of(*reply.element[0])).value())};
        default: return {};
    }
}

/// Keys that have a length and no prefix start with a byte that is no text, and differs by group.
std::string WireCommands::prefix_of(GroupId group) const {
    if (group < groups_.size() && !groups_[group].key_bytes) return groups_[group].prefix;
    return {static_cast<char>(0x80U | group)};
}

std::string_view WireCommands::name_of(const Request& request) {
    const Shape& shape = shapes_[request.shape];
    const bool is_traced = shape.group >= groups_.size();
    if (!is_traced && !groups_[shape.group].key_bytes) {
        return name_.assign(groups_[shape.group].prefix).append(std::to_string(request.index));
    }
    // A trace's keys can be too short to spare a byte, and their positions already tell them apart.
    name_ = is_traced ? "" : prefix_of(shape.group);
    for (std::uint64_t rest = is_traced ? request.key : request.index; std::ssize(name_) < shape.key_bytes;
         rest >>= 8U) {
        name_ += static_cast<char>(rest);
    }
    return name_;
}

std::string_view WireCommands::time_of(const Request& request) {
    return number_ = std::to_string((request.effect == TtlEffect::at ? start_ + request.ttl : request.ttl).count());
}

void WireCommands::spell_restore(const Request& set) {
    const Shape& shape = shapes_[set.shape];
    const SampleValue& value = is_collection(shape.type) ? collections_.at(shape.group) : strings_.at(set.shape);
    const bool has_ttl = sets_deadline(set.effect);
    words_ = {"RESTORE", name_of(set), has_ttl ? time_of(set) : "0", value.dump, "REPLACE"};
    if (set.effect == TtlEffect::at) words_.emplace_back("ABSTTL");
}

void WireCommands::spell_expire(const Request& request) {
    if (request.effect == TtlEffect::clear) {
        words_ = {"PERSIST", name_of(request)};
    } else {
        words_ = {request.effect == TtlEffect::at ? "PEXPIREAT" : "PEXPIRE", name_of(request), time_of(request)};
    }
}

void WireCommands::spell_ttl_option(const Request& request) {
    if (sets_deadline(request.effect)) {
        words_.insert(words_.end(), {request.effect == TtlEffect::at ? "PXAT" : "PX", time_of(request)});
    } else if (request.op == Op::set && request.effect == TtlEffect::keep) {
        words_.emplace_back("KEEPTTL");
    } else if (request.op == Op::get && request.effect == TtlEffect::clear) {
        words_.emplace_back("PERSIST");
    }
}

void WireCommands::spell_scan(const Request& request) {
    number_ = std::to_string(request.key);
    other_number_ = std::to_string(request.index);
    words_ = {"SCAN", number_, "COUNT", other_number_};
    if (!request.only_if.in_group) return;
    name_.clear();
    for (const char byte : prefix_of(shapes_[request.shape].group)) {
        if (std::string_view("*?[\\").find(byte) != std::string_view::npos) name_ += '\\';
        name_ += byte;
    }
    words_.insert(words_.end(), {"MATCH", name_ += '*'});
}

void WireCommands::spell(const Request& request) {
    const bool on_collection = has_key(request.op) && is_collection(shapes_[request.shape].type);
    const bool keeps_ttl = request.effect == TtlEffect::keep;
    switch (request.op) {
        case Op::get:
            if (on_collection && !keeps_ttl) return spell_expire(request);
            words_ = {on_collection ? "TOUCH" : keeps_ttl ? "GET" : "GETEX", name_of(request)};
            spell_ttl_option(request);
            break;
        case Op::set:
            if (on_collection) return spell_restore(request);
            words_ = {"SET", name_of(request), string_value(shapes_[request.shape], value_)};
            spell_ttl_option(request);
            break;
        case Op::expire: spell_expire(request); break;
        case Op::scan: spell_scan(request); break;
        case Op::keys: words_ = {"KEYS", "*"}; break;
        default:
            words_ = {traits_of(request.op).name};
            if (has_key(request.op)) words_.push_back(name_of(request));
    }
    if (request.only_if.nx) words_.emplace_back("NX");
    if (request.only_if.xx) words_.emplace_back("XX");
    if (request.only_if.gt) words_.emplace_back("GT");
    if (request.only_if.lt) words_.emplace_back("LT");
}

}  // namespace ttlsim
