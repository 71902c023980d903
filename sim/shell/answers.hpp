#pragma once

#include "command/table.hpp"
#include "shell/named_server.hpp"
#include "shell/response.hpp"

// Each of these runs a parsed command and words its reply. They throw ErrorReply.
namespace ttlsim {

Response answer(const Call& call, NamedServer& server);

/// For Answer::server, but for transactions.
Response answer_about_server(const Call& call, NamedServer& server);

}  // namespace ttlsim
