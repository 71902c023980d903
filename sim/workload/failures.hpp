#pragma once

#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "command/request.hpp"

namespace ttlsim {

/// The error replies that a client's own commands caused, which did nothing to the keys.
class Failures {
public:
    void count(std::span<const Reply> replies) {
        for (const Reply& reply : replies) {
            wrong_type_ += static_cast<int>(reply.status == Status::wrong_type);
            unknown_ += static_cast<int>(reply.status == Status::unknown);
        }
    }

    void warn(std::string_view client, std::vector<std::string>& warnings) const {
        if (wrong_type_ != 0) {
            warnings.push_back(
                fmt::format("Client {}: {} commands met a key of another type, and failed.", client, wrong_type_));
        }
        if (unknown_ != 0) {
            warnings.push_back(
                fmt::format("Client {}: {} commands failed, since this version has no field TTLs.", client, unknown_));
        }
    }

private:
    std::int64_t wrong_type_ = 0;
    std::int64_t unknown_ = 0;
};

}  // namespace ttlsim
