#include "keyspace/collections/stream.hpp"

namespace ttlsim {

void Stream::add(std::int64_t millisecond, const Entry& entry, std::int64_t copies, const CollectionLayout& layout) {
    constexpr Bytes preallocated = 4096;
    constexpr Bytes listpack_and_counts = 7 + 8;
    constexpr Bytes flags_sequence_and_count = 6;
    sequence_ = (millisecond > last_millisecond_ ? -1 : sequence_) + copies;
    last_millisecond_ = millisecond = std::max(millisecond, last_millisecond_);
    if (moments_.empty() || moments_.back().millisecond != millisecond) moments_.push_back({millisecond, 0});
    moments_.back().count += copies;
    size_ += copies;

    const Bytes most_bytes = layout.limits.stream_bytes != 0 ? layout.limits.stream_bytes : INT32_MAX;
    const std::int64_t most_entries = layout.limits.stream_entries != 0 ? layout.limits.stream_entries : INT32_MAX;
    const Bytes room = most_bytes - entry.text - 1;
    while (copies > 0) {
        if (nodes_.empty() || nodes_.back().bytes > room || nodes_.back().added >= most_entries) {
            if (!nodes_.empty() && layout.rules().shrinks_stream_nodes)
                allocate(nodes_.back(), layout.block(nodes_.back().bytes));
            nodes_.push_back({millisecond, millisecond, listpack_and_counts + entry.packed_fields});
            allocate(nodes_.back(), layout.block(std::min(preallocated, most_bytes)));
        }
        Node& node = nodes_.back();
        const Bytes each = entry.packed_values + flags_sequence_and_count +
                           CollectionLayout::listpack_entry(Atom::of_integer(millisecond - node.first_millisecond));
        const std::int64_t taken =
            std::min({copies, most_entries - node.added, 1 + std::max<Bytes>(room - node.bytes, 0) / each});
        node.last_millisecond = millisecond;
        node.bytes += taken * each;
        node.added += taken;
        node.left += taken;
        if (node.bytes > node.block) allocate(node, layout.block(node.bytes));
        copies -= taken;
    }
}

void Stream::allocate(Node& node, Bytes block) {
    node_bytes_ += block - std::exchange(node.block, block);
}

std::int64_t Stream::trim(std::int64_t count, bool whole_nodes) {
    std::int64_t removed = 0;
    for (; !nodes_.empty() && removed + nodes_.front().left <= count; nodes_.pop_front()) {
        removed += nodes_.front().left;
        allocate(nodes_.front(), 0);
    }
    if (!whole_nodes && !nodes_.empty() && count > removed)
        nodes_.front().left -= count - std::exchange(removed, count);
    size_ -= removed;
    for (std::int64_t left = removed; left > 0;) {
        const std::int64_t taken = std::min(left, moments_.front().count);
        left -= taken;
        if ((moments_.front().count -= taken) == 0) moments_.pop_front();
    }
    return removed;
}

std::int64_t Stream::before(std::int64_t millisecond, bool whole_nodes) const {
    std::int64_t count = 0;
    if (whole_nodes) {
        for (const Node* node = nodes_.begin(); node != nodes_.end() && node->last_millisecond < millisecond; ++node)
            count += node->left;
    } else {
        for (const Moment* moment = moments_.begin(); moment != moments_.end() && moment->millisecond < millisecond;
             ++moment) {
            count += moment->count;
        }
    }
    return count;
}

Bytes Stream::bytes(const CollectionLayout& layout) const {
    return layout.stream_header() + node_bytes_ + nodes() * CollectionLayout::stream_node_index;
}

Allocations Stream::blocks(const CollectionLayout& layout) const {
    if (nodes_.empty()) return {{layout.stream_header()}};
    return {{layout.stream_header()}, {nodes_.front().block, nodes()}, {CollectionLayout::stream_node_index, nodes()}};
}

}  // namespace ttlsim
