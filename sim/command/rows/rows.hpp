#pragma once

#include "command/table.hpp"

namespace ttlsim::rows {

inline constexpr std::size_t any = Command::any;

template <Op... Kinds>
void each_key(Call& call) {
    for (const std::string_view key : call.arguments) (call.add(Kinds, key), ...);
}

template <Op Kind>
void first_key(Call& call) {
    call.add(Kind, call.arguments[0]);
}

template <Op Kind>
void no_key(Call& call) {
    call.add(Kind);
}

std::span<const Command> strings();
std::span<const Command> keys();
std::span<const Command> server();

}  // namespace ttlsim::rows
