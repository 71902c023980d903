#include "workload/paced_script.hpp"

#include <fmt/format.h>

namespace ttlsim {

std::vector<std::string> PacedScript::warnings() const {
    if (!pacer_.is_behind()) return {};
    return {fmt::format(
        "Client {} cannot keep up: it ended {} behind its {}. A connection waits for each reply, so the client "
        "needs more connections, a larger pipeline or a faster server.",
        spec_.name, humanize(to_seconds(pacer_.behind()), Unit::seconds), spec_.repeat ? "rounds" : "rate")};
}

}  // namespace ttlsim
