#pragma once

#include <string_view>

namespace ttlsim {

/// The patterns of KEYS and SCAN: `*`, `?`, `[abc]`, `[^a-c]`, and a backslash to take a byte as it is. Unlike
/// fnmatch(), it works on any bytes, and reads an open bracket or a backward range as the server does.
bool glob_matches(std::string_view pattern, std::string_view text);

}  // namespace ttlsim
