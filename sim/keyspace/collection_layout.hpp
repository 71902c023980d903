#pragma once

#include <cstdint>

#include "keyspace/version.hpp"

namespace ttlsim {

/// What the parts of a collection take in a server that has just loaded it.
class CollectionLayout {
public:
    CollectionLayout(const Version& version, Allocator allocator)
        : rules_(version.collections), allocator_(allocator) {}

    /// One allocation: a listpack, a ziplist or an intset.
    [[nodiscard]] Bytes block(Bytes bytes) const { return size_class(bytes, allocator_); }

    /// What a list needs beside the blocks of its nodes.
    [[nodiscard]] Bytes list_spine(std::uint64_t nodes) const;

    /// A hash table of this many elements, without them.
    [[nodiscard]] Bytes table(ValueType type, std::uint64_t elements) const;
    [[nodiscard]] Bytes set_member(Bytes length) const { return block(sds_bytes(length)); }
    [[nodiscard]] Bytes zset_member(Bytes length) const;
    [[nodiscard]] Bytes hash_field(Bytes field, Bytes value) const;

    // These include their average share of a stream's radix trees.
    [[nodiscard]] Bytes stream_header() const { return rules_.stream_header; }
    [[nodiscard]] Bytes pending_entry() const { return rules_.pending_entry; }

private:
    const CollectionRules& rules_;
    Allocator allocator_;
};

}  // namespace ttlsim
