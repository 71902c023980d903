#pragma once

#include <cstdint>

namespace ttlsim {

/// What a client gets back, which the shell words.
enum class Answer : std::uint8_t {
    none,    ///< it rests on something that the model does not keep, so the shell lacks the command
    server,  ///< about the server and not its keys

    // Of keys and strings.
    stored,  ///< OK, or nil if a condition forbade the write
    count,   ///< of the actions that took effect
    value,
    values,
    value_length,
    sum,
    type,
    encoding,
    time,  ///< a TTL or a deadline, in the call's time form
    names,
    name,

    // Of collections. An item is a field's value or a member's score.
    ok,
    number,  ///< the reply's value
    moved,   ///< 1 if the last action took effect
    item,
    items,
    item_length,
    item_number,
    present,   ///< 1 if the member is there
    presence,  ///< the same, for each
    member,
    members,
    members_or_nil,
    pairs,
    rank,
    codes,  ///< a number for each field
    field_times,
    entry_id,
};

}  // namespace ttlsim
