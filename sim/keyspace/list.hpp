#pragma once

#include <string_view>

#include <boost/container/deque.hpp>
#include <boost/container/options.hpp>

#include "keyspace/collection_layout.hpp"

namespace ttlsim {

/// A queue that takes little memory while it is short.
template <typename Value>
using ShortDeque =
    boost::container::deque<Value, void, boost::container::deque_options_t<boost::container::block_size<4>>>;

/// A list: its elements, with equal neighbours kept once, and the server's nodes over them.
class List {
public:
    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] std::int64_t nodes() const { return std::ssize(nodes_); }

    void push(Atom element, std::int64_t copies, bool at_back, const CollectionLayout& layout);
    /// Returns the last of the `count` elements that it removes. There must be as many.
    Atom pop(std::int64_t count, bool at_back, const CollectionLayout& layout);
    /// Into the node that has that index, however full.
    void insert(std::int64_t index, Atom element, const CollectionLayout& layout);
    void erase(std::int64_t index, const CollectionLayout& layout);

    [[nodiscard]] Atom operator[](std::int64_t index) const;
    /// The index of the first such element, counting from either end; -1 if there is none.
    [[nodiscard]] std::int64_t find(Atom element, bool from_back) const;

    [[nodiscard]] Bytes bytes(const CollectionLayout& layout) const;
    [[nodiscard]] Allocations blocks(const CollectionLayout& layout) const;
    [[nodiscard]] std::string_view encoding() const { return is_linked_ ? "quicklist" : "listpack"; }

private:
    struct Run {
        Atom element;
        std::int64_t count;
    };
    struct Node {
        std::int64_t count = 0;
        Bytes entries = 0;
    };

    void change(Node& node, std::int64_t count, Bytes entry, const CollectionLayout& layout);
    void unlink_if_short(const CollectionLayout& layout);

    ShortDeque<Run> runs_;
    ShortDeque<Node> nodes_;
    std::int64_t size_ = 0;
    Bytes node_bytes_ = 0;    ///< the blocks of all nodes
    bool is_linked_ = false;  ///< a quicklist rather than a bare listpack
};

}  // namespace ttlsim
