#pragma once

#include <functional>
#include <vector>

#include "command/detail.hpp"

namespace ttlsim {

/// For a caller that knows its keys by name: filters SCAN and KEYS, and collects what commands return.
struct Listing {
    std::function<bool(Position)> matches;  ///< a key that fails is neither returned nor expired
    std::vector<Position> keys;
    std::vector<Member> members;
    std::vector<std::int64_t> codes;  ///< for each field of HEXPIRE; a member's rank; the two parts of a stream's ID
    std::string_view encoding;        ///< of a probed key that has a body
    bool made_key = false;
};

}  // namespace ttlsim
