#pragma once

#include <string>
#include <vector>

#include "command/atom.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// The names that clients give to the members of a group's collections, which its preloaded members are taken to have.
struct WrittenNames {
    WrittenNames(const GroupSpec& group, std::size_t index, const std::vector<ClientSpec>& clients);

    std::vector<std::string> spelt_out;
    std::optional<Atom> drawn;  ///< a {oneof} or a {number}
};

}  // namespace ttlsim
