#pragma once

#include "server/config/machine.hpp"
#include "workload/spec.hpp"

// What a client's pool of connections can carry.
namespace ttlsim {

/// The most picks a second, by the pool and by the server.
double ceiling_rate(const ClientSpec& client, const Machine& machine);

/// The default of `connections`: for a client with a rate, so many that only the server can hold it back.
std::uint32_t ample_connections(const ClientSpec& client, const Machine& machine);

}  // namespace ttlsim
