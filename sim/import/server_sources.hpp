#pragma once

#include <memory>

#include "import/rdb/rdb_file.hpp"
#include "import/sources.hpp"

namespace ttlsim {

using UnixTime = std::chrono::sys_time<Millis>;

/// The sources of one server: the only one, or one shard.
struct ServerSources {
    std::string name;
    std::vector<Info> infos;  ///< in order of time
    std::optional<ServerSurvey> sample;
    std::unique_ptr<RdbFile> rdb;

    /// The latest, or null.
    [[nodiscard]] const Info* info() const { return infos.empty() ? nullptr : &infos.back(); }
    [[nodiscard]] std::optional<UnixTime> time_zero() const;
    /// That it serves in a cluster; 0 if no source tells.
    [[nodiscard]] int slots() const;
};

/// Takes the dumps and samples out of `sources`, and gives at least one server. INFO dumps go together by their
/// run_id, and RDB files join them in the order given. Throws InputError if they cannot be one server or one cluster.
std::vector<ServerSources> sort_by_server(Sources& sources);

}  // namespace ttlsim
