#pragma once

#include <functional>

#include "live/remote/remote_server.hpp"

namespace ttlsim {

using Names = std::span<const std::string_view>;

/// Gets a hundred names or so at a time, with the server's effort for them, counted in keys.
using TakeNames = std::function<void(Names names, std::size_t effort)>;

struct NameQuota {
    std::uint64_t keys = 0;  ///< in the selected database
    std::uint64_t wanted = 0;
    bool by_slot = false;  ///< SCAN goes slot by slot, so the first keys that it finds are no fair draw
};

struct NameDraw {
    double share = 0;  ///< of the database that the names stand for
    bool is_share_sure = true;
    std::string refusal;  ///< the error code, if the server would not list any
};

/// Draws names evenly from the selected database.
NameDraw draw_names(RemoteServer& server, const NameQuota& quota, const TakeNames& take);

}  // namespace ttlsim
