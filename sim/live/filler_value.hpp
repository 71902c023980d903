#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command/atom.hpp"
#include "command/key.hpp"
#include "live/server_link.hpp"

namespace ttlsim {

/// A string value of the shape, valid until the next call with the same `storage`.
std::string_view string_value(const Shape& shape, std::string& storage);

/// A word that a server takes for what the model takes the atom for: the number, or letters that tell it from others.
std::string word_for(Atom atom);

/// What the elements of a preloaded collection must have in common with the commands that will work on them.
struct FillerElements {
    std::vector<std::string> names;  ///< of the first members
    Shapes::ElementOrder order;      ///< draws their scores or IDs, if it is set
};

/// A value that a real server has built.
struct FillerValue {
    std::string dump;                ///< for RESTORE
    Bytes bytes = 0;                 ///< of used_memory, for a collection that states its size
    std::vector<std::string> names;  ///< of a hash's fields
};

/// Builds one value of the shape on an empty server, and deletes it again. A collection that states its size gets
/// elements of whichever length brings it nearest, which the allocator's size classes may not allow exactly.
FillerValue build_filler_value(const Shape& shape, ServerLink& link, const FillerElements& elements = {});

}  // namespace ttlsim
