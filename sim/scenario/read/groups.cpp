#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "scenario/limits.hpp"
#include "scenario/read/reader.hpp"
#include "scenario/relevance.hpp"
#include "scenario/vocabulary.hpp"

namespace ttlsim {
namespace {

struct ReadSize {
    SizeRule rule;
    Bytes typical = 0;  ///< the largest, or for a log-normal the median
};

ReadSize read_size(const Node& node, Bytes least, Bytes most) {
    if (node.is_list()) {
        std::vector<WeightedSize> mix;
        for (const Node& entry : node.items()) {
            entry.allow_only(vocabulary::weighted_size);
            mix.push_back({entry.at("bytes").bytes(least, most), read_weight(entry)});
        }
        check_weights(node, mix);
        return {mix, std::ranges::max(mix, {}, &WeightedSize::bytes).bytes};
    }
    if (!node.is_object()) return {node.bytes(least, most), node.bytes(least, most)};

    node.allow_only(vocabulary::size);
    if (const auto uniform = node.find("uniform")) {
        if (node.members().size() > 1) node.fail("is either \"uniform\", or \"median\" with \"sigma\"");
        const std::vector<Node> ends = uniform->items();
        if (ends.size() != 2) uniform->fail("must be [low, high]");
        const Bytes low = ends[0].bytes(least, most);
        const Bytes high = ends[1].bytes(low, most);
        return {UniformSize{low, high}, high};
    }
    const Bytes median = node.at("median").bytes(1, most);
    return {LogNormalSize{median, node.at("sigma").number(0, 5)}, median};
}

void read_names(const Node& node, GroupSpec& group) {
    const std::optional<Node> prefix = node.find("prefix");
    const std::optional<Node> key_bytes = node.find("key_bytes");
    if (prefix && key_bytes) node.fail("has both \"prefix\" and \"key_bytes\"; keep one");
    if (!key_bytes) {
        group.prefix = prefix ? prefix->text() : group.name + ":";
        return;
    }
    group.key_bytes = key_bytes->bytes(1, limits::string_bytes);
    if (*group.key_bytes < 8 && group.count.value_or(1) > std::uint64_t{1} << (8 * *group.key_bytes)) {
        key_bytes->fail(fmt::format("is too short for {} distinct names", *group.count));
    }
}

/// Returns about how large a value is.
Bytes read_values(const Node& node, GroupSpec& group) {
    if (const auto type = node.find("type")) group.type = static_cast<ValueType>(type->choice(vocabulary::types));
    if (const auto elements = node.find("elements")) {
        group.elements = elements->whole(1, limits::elements);
        if (!is_collection(group) && group.elements > 1)
            elements->fail("has no effect without a \"type\" such as hash");
    }
    const std::optional<Node> value_bytes = node.find("value_bytes");
    const std::optional<Node> bytes_per_key = node.find("bytes_per_key");
    if (const auto field_bytes = node.find("field_bytes")) {
        if (!has_field_lengths(group) || bytes_per_key)
            field_bytes->fail("is for a hash or a stream that has no \"bytes_per_key\"");
        group.field_bytes = field_bytes->bytes(1, limits::string_bytes);
    }
    if (const auto integers = node.find("integers")) {
        group.holds_integers = integers->flag();
        if (group.holds_integers && (!is_collection(group) || value_bytes || bytes_per_key)) {
            integers->fail("is for a collection, in place of \"value_bytes\" or \"bytes_per_key\"");
        }
    }
    if (value_bytes && bytes_per_key) node.fail("has both \"value_bytes\" and \"bytes_per_key\"; keep one");
    if (bytes_per_key) {
        const ReadSize size = read_size(*bytes_per_key, 1, limits::bytes_per_key);
        group.bytes_per_key = size.rule;
        return size.typical;
    }
    if (!value_bytes) return std::get<Bytes>(group.value_bytes);
    const ReadSize size = read_size(*value_bytes, 0, limits::string_bytes);
    group.value_bytes = size.rule;
    if (size.typical + group.field_bytes > limits::bytes_per_key / static_cast<Bytes>(group.elements)) {
        value_bytes->fail(fmt::format("brings a key over the limit of {}", spell_bytes(limits::bytes_per_key)));
    }
    return size.typical * static_cast<Bytes>(group.elements);
}

DbIndex read_db(const Node& node, const Settings& server) {
    const std::uint64_t db = node.whole(0, std::numeric_limits<DbIndex>::max());
    if (db > 0 && server.cluster_enabled) node.fail("must be 0 on a cluster node");
    if (db >= static_cast<std::uint64_t>(server.databases)) {
        node.fail(fmt::format("must be below server.databases, which is {}", server.databases));
    }
    return static_cast<DbIndex>(db);
}

/// One value, or a list from the lowest to the highest.
template <typename Read>
std::vector<double> read_quantiles(const Node& node, const Read& read) {
    std::vector<double> quantiles;
    for (const Node& item : node.is_list() ? node.items() : std::vector{node}) quantiles.push_back(read(item));
    if (quantiles.empty() || !std::ranges::is_sorted(quantiles))
        node.fail("must be one value, or a list from the lowest to the highest");
    return quantiles;
}

void read_preload(const Node& node, GroupSpec& group) {
    group.preloaded = group.count.has_value();
    if (const auto preloaded = node.find("preloaded");
        preloaded && preloaded->text().find_first_of("0123456789") == 0) {
        const std::uint64_t keys = preloaded->whole(0, limits::keys);
        if (keys > group.count.value_or(keys))
            preloaded->fail(fmt::format("is more than the group's count of {}", *group.count));
        group.preloaded = keys != 0;
        if (group.preloaded && keys != group.count) group.preloaded_count = keys;
    } else if (preloaded) {
        group.preloaded = preloaded->flag();
        if (group.preloaded && !group.count) preloaded->fail("needs a \"count\" beside it, or to be a number of keys");
    }
    for (const auto* name : {"age", "dead", "loaded_apart", "idle", "frequency"}) {
        if (const auto past = node.find(name); past && !group.preloaded)
            past->fail("has no effect here; it is for preloaded keys");
    }
    if (const auto age = node.find("age")) group.age = static_cast<GroupSpec::Age>(age->choice(vocabulary::ages));
    if (const auto dead = node.find("dead")) group.dead_keys = dead->whole(0, limits::keys);
    if (const auto apart = node.find("loaded_apart")) group.loaded_apart = apart->flag();
    if (const auto idle = node.find("idle")) {
        group.idle_s =
            read_quantiles(*idle, [](const Node& item) { return to_seconds(item.duration({}, limits::ttl)); });
    }
    if (const auto frequency = node.find("frequency")) {
        group.frequency = read_quantiles(*frequency, [](const Node& item) { return item.number(0, 255); });
    }
}

}  // namespace

SizeRule read_new_size(const Node& change, const GroupSpec& group) {
    const std::string_view own = group.bytes_per_key ? "bytes_per_key" : "value_bytes";
    if (const auto other = change.find(group.bytes_per_key ? "value_bytes" : "bytes_per_key")) {
        other->fail(fmt::format("must be \"{}\", as in keys.{}", own, group.name));
    }
    return read_size(change.at(own), group.bytes_per_key ? 1 : 0,
                     group.bytes_per_key ? limits::bytes_per_key : limits::string_bytes)
        .rule;
}

std::vector<GroupSpec> read_groups(std::span<const Node> nodes, const Settings& server) {
    std::vector<GroupSpec> groups;
    std::uint64_t all_keys = 0;
    double all_bytes = 0;
    for (const Node& node : nodes) {
        node.allow_only(vocabulary::group);
        GroupSpec& group = groups.emplace_back();
        group.name = node.name();
        if (const auto count = node.find("count")) group.count = count->whole(1, limits::keys);
        read_preload(node, group);
        if (const auto db = node.find("db")) group.db = read_db(*db, server);
        read_names(node, group);
        const Bytes bytes = read_values(node, group) + group.key_bytes.value_or(std::ssize(group.prefix));

        if (const auto field_ttl = node.find("field_ttl")) {
            if (group.type != ValueType::hash) field_ttl->fail(R"(needs "type": "hash" beside it)");
            if (server.version->collections.field_expiry == FieldExpiry::none) {
                field_ttl->fail(
                    fmt::format("needs Redis 7.4 or Valkey 9.0; {} has no TTLs for fields", server.version->name));
            }
            group.field_ttl = read_rule(*field_ttl, "");
        }

        const std::uint64_t keys = group.count.value_or(group.keys_at_start()) + group.dead_keys.value_or(0);
        all_keys += keys;
        all_bytes += static_cast<double>(keys) * static_cast<double>(bytes);
        if (all_keys > limits::keys) node.fail(fmt::format("brings the keys over the limit of {}", limits::keys));
        if (all_bytes > limits::dataset_bytes) node.fail("brings the data over the limit of 2^60 bytes");
    }
    return groups;
}

}  // namespace ttlsim
