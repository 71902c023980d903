#pragma once

#include "run/result.hpp"
#include "workload/client.hpp"

namespace ttlsim {

/// The figures of a client, whichever server it talked to. A sample stretches its waits by their weight, up to the
/// `longest_stretched`. A longer one is for a backlog, which lasts as long as in the whole server.
ClientResult client_result(const Client& client, Duration longest_stretched = {});

/// When a write of one of the clients was first refused.
Figure first_refusal_s(std::span<const Client> clients);

/// A sample of a trace has too many reads or too few, by whether it holds the hottest keys. The difference is put down
/// to hits, as SHARDS does (Waldspurger and others, 2015).
void correct_for_hot_keys(Result& result, std::span<const Client> clients);

/// None if there was no read.
inline Figure hit_rate(double hits, double misses) {
    return hits + misses > 0 ? Figure(hits / (hits + misses)) : Figure();
}

struct ClientRun {
    const ClientSpec& spec;
    const ClientResult& figures;
};

/// The clients that took part in a run, each beside its figures. One that is switched off has none.
std::vector<ClientRun> clients_of(const Result& result);

}  // namespace ttlsim
