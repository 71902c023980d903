#pragma once

#include <map>

#include "import/rdb/input.hpp"
#include "keyspace/collections/collection_layout.hpp"

namespace ttlsim {

/// What is kept of a value.
struct RdbValue {
    ValueType type = ValueType::string;
    Bytes length = 0;         ///< of a string
    Bytes content_bytes = 0;  ///< of any other type: all that its object points to
    std::uint64_t elements = 1;
    bool is_small_integer = false;            ///< one of those that older servers share among keys
    std::span<const Millis> field_deadlines;  ///< in Unix time; valid until the next value is read
    bool has_member_ttls = false;             ///< a set's, which the model lacks
    bool is_foreign = false;                  ///< a module's type, an array or a path hash, which the model lacks
};

/// Reads values of every type, and sizes them for one server.
class RdbValueReader {
public:
    /// `dialect` is the family in the file's header: the two number their newer types differently.
    RdbValueReader(RdbInput& input, Family dialect, const CollectionLayout& layout)
        : input_(input), dialect_(dialect), layout_(layout) {}

    RdbValue read(std::uint8_t type);

    /// The field names that hashes of Redis 8.10 can share.
    void read_template();

    /// Passes over what a module has saved, and gives its size.
    Bytes skip_module_data();

private:
    enum class Packing : std::uint8_t { zipmap, ziplist, listpack, intset };
    enum class FieldTtl : std::uint8_t { none, length_before, millis_after };

    RdbValue string();
    RdbValue packed(ValueType type, Packing packing, std::uint64_t entries_per_element);
    RdbValue plain_list();
    RdbValue quicklist(Packing packing);
    RdbValue set(FieldTtl ttl);
    RdbValue zset(bool has_binary_scores);
    /// A deadline that comes as a length counts from `origin`.
    RdbValue hash(FieldTtl ttl, Millis origin = {});
    RdbValue timed_listpack();
    void note_field_deadline(std::uint64_t expires_at_ms);
    /// Passes over the names that a hash brings along, and counts them.
    std::uint64_t template_fields();
    RdbValue templated_listpack();
    RdbValue templated_array(std::uint64_t fields);
    RdbValue path_hash();
    RdbValue stream(int revision);
    Bytes stream_group(int revision);
    Bytes stream_producers();
    RdbValue array();

    RdbInput& input_;
    Family dialect_;
    CollectionLayout layout_;
    std::vector<Millis> field_deadlines_;
    std::map<std::uint64_t, std::uint64_t> template_sizes_;  ///< fields, by id
};

}  // namespace ttlsim
