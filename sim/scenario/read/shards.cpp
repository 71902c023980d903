#include <fmt/format.h>

#include "core/names.hpp"
#include "scenario/limits.hpp"
#include "scenario/read/reader.hpp"

namespace ttlsim {
namespace {

/// Weights by name, or in a list, whose nodes are numbered from 1.
std::vector<NodeShare> read_weights(const Node& node) {
    std::vector<NodeShare> shares;
    for (const Node& entry : node.is_list() ? node.items() : node.members()) {
        shares.push_back({node.is_list() ? std::to_string(shares.size() + 1) : std::string(entry.name()),
                          entry.number(0, limits::weight)});
        if (shares.back().name.empty()) node.fail("has a node with an empty name");
    }
    if (shares.size() > limits::shards)
        node.fail(fmt::format("has {} nodes, over the limit of {}", shares.size(), limits::shards));
    check_weights(node, shares);
    return shares;
}

}  // namespace

std::vector<NodeShare> read_shards(const Node& node) {
    if (node.is_list() || node.is_object()) return read_weights(node);
    std::vector<NodeShare> nodes(node.whole(1, limits::shards));
    for (std::size_t index = 0; index < nodes.size(); ++index) nodes[index].name = std::to_string(index + 1);
    return nodes;
}

std::vector<NodeShare> read_skew(const Node& node, const std::vector<NodeShare>& cluster) {
    if (cluster.empty()) node.fail("has no effect without server.shards");
    std::vector<NodeShare> shares = read_weights(node);
    if (node.is_list() && shares.size() != cluster.size()) {
        node.fail(fmt::format("has {} weights for the {} nodes of server.shards", shares.size(), cluster.size()));
    }
    // A list is for nodes with numbers: tools that sort a file's names would change what it meant for others.
    for (const NodeShare& share : shares) {
        try {
            find_named(cluster, share.name, "node");
        } catch (const InputError& error) {
            node.fail(error.what());
        }
    }
    return shares;
}

}  // namespace ttlsim
