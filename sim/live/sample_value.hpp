#pragma once

#include <string>
#include <string_view>

#include "command/key.hpp"
#include "live/server_link.hpp"

namespace ttlsim {

/// A string value of the shape, valid until the next call with the same `storage`.
std::string_view string_value(const Shape& shape, std::string& storage);

/// A value that a real server has built.
struct SampleValue {
    std::string dump;  ///< for RESTORE
    Bytes bytes = 0;   ///< of used_memory, for a collection
};

/// Builds one value of the shape on an empty server, and deletes it again. A collection gets elements of whichever
/// length brings it nearest to its stated size, which the allocator's size classes may not allow exactly.
SampleValue build_sample_value(const Shape& shape, ServerLink& link);

}  // namespace ttlsim
