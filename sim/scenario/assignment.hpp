#pragma once

#include <string_view>

#include "scenario/json.hpp"

namespace ttlsim {

/// Edits a scenario's JSON as Document::set() describes. Throws InputError with the cause; the caller adds the place.
void assign(Json& scenario, std::string_view path, std::string_view value);

/// Where the path of PATH=VALUE ends: at the first = that is no part of a group's or a client's name. Else npos.
std::size_t end_of_path(const Json& scenario, std::string_view assignment);

}  // namespace ttlsim
