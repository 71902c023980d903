#pragma once

#include "core/prefetch.hpp"
#include "keyspace/collections/collection_layout.hpp"
#include "keyspace/collections/short_deque.hpp"

namespace ttlsim {

/// A stream: the milliseconds of its entries, and the server's nodes over them. Entries have the same fields as the
/// first of their node. A deleted entry keeps its bytes until its node is empty.
class Stream {
public:
    /// The sizes of an entry's fields and values.
    struct Entry {
        Bytes packed_fields = 0;
        Bytes packed_values = 0;
        Bytes text = 0;  ///< the lengths of both
    };

    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] std::int64_t nodes() const { return std::ssize(nodes_); }
    [[nodiscard]] std::int64_t last_millisecond() const { return last_millisecond_; }
    /// Of the last entry, within its millisecond.
    [[nodiscard]] std::int64_t sequence() const { return sequence_; }

    /// An ID never goes back, whatever `millisecond` does.
    void add(std::int64_t millisecond, const Entry& entry, std::int64_t copies, const CollectionLayout& layout);
    /// Removes the oldest `count` entries, or with `whole_nodes` as many of them as fill nodes. Returns how many.
    std::int64_t trim(std::int64_t count, bool whole_nodes);
    /// How many entries are older. With `whole_nodes`, only whole nodes of them are counted.
    [[nodiscard]] std::int64_t before(std::int64_t millisecond, bool whole_nodes) const;

    void list_ends(Prefetches& lines) const {
        lines.add(moments_.begin());
        lines.add(moments_.end());
    }

    [[nodiscard]] Bytes bytes(const CollectionLayout& layout) const;
    [[nodiscard]] Allocations blocks(const CollectionLayout& layout) const;

private:
    struct Moment {
        std::int64_t millisecond;
        std::int64_t count;
    };
    struct Node {
        std::int64_t first_millisecond;
        std::int64_t last_millisecond;
        Bytes bytes;
        Bytes block = 0;
        std::int64_t added = 0;
        std::int64_t left = 0;
    };

    void allocate(Node& node, Bytes block);

    ShortDeque<Moment, 2> moments_;
    ShortDeque<Node, 1> nodes_;
    std::int64_t size_ = 0;
    Bytes node_bytes_ = 0;
    std::int64_t last_millisecond_ = -1;
    std::int64_t sequence_ = 0;
};

}  // namespace ttlsim
