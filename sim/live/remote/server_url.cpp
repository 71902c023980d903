#include "live/remote/server_url.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace ttlsim {
namespace {

std::string percent_decoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '%') {
            decoded += text[at];
            continue;
        }
        const std::string_view digits = text.substr(at + 1, 2);
        if (digits.size() < 2 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
            throw InputError("a % in the user or password must be written as %25");
        }
        decoded += boost::algorithm::unhex(std::string(digits));
        at += 2;
    }
    return decoded;
}

void read_credentials(std::string_view text, ServerUrl& url) {
    const std::size_t colon = text.find(':');
    if (colon != std::string_view::npos) {
        url.user = percent_decoded(text.substr(0, colon));
        if (colon + 1 < text.size() || !url.password) url.password = percent_decoded(text.substr(colon + 1));
    } else if (url.password) {
        url.user = percent_decoded(text);
    } else {
        url.password = percent_decoded(text);
    }
}

void read_address(std::string_view text, ServerUrl& url) {
    if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
        url.port = to_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
        if (url.port == 0) throw InputError("the port must be a number from 1 to 65535");
        text = text.substr(0, colon);
    }
    const bool is_bracketed = text.starts_with('[') && text.ends_with(']');
    url.host = lower_case(is_bracketed ? text.substr(1, text.size() - 2) : text);
    const char* allowed = is_bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-_";
    if (url.host.empty() || url.host.find_first_not_of(allowed) != std::string::npos) {
        throw InputError("the host must be a name, an IPv4 address, or an IPv6 address in brackets");
    }
}

}  // namespace

std::string ServerUrl::address() const {
    if (!socket.empty()) return socket;
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

ServerUrl parse_server_url(std::string_view url, const std::optional<std::string>& other_password) {
    if (url.starts_with('/') || url.starts_with("./")) return {.socket = std::string(url), .password = other_password};
    const std::size_t scheme_end = url.find("://");
    const std::string scheme = scheme_end == std::string_view::npos ? "" : lower_case(url.substr(0, scheme_end));
    ServerUrl parsed{.uses_tls = scheme == "rediss" || scheme == "valkeys", .password = other_password};
    const bool is_local = scheme == "unix" || scheme == "redis+unix" || scheme == "redis-socket";
    if (!parsed.uses_tls && !is_local && scheme != "redis" && scheme != "valkey")
        throw InputError("must start with redis://, with rediss:// for TLS, or with unix:// for a socket");
    url.remove_prefix(scheme_end + 3);

    // The last @, since people paste passwords as they are.
    if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
        read_credentials(url.substr(0, at), parsed);
        url.remove_prefix(at + 1);
    }
    if (is_local) {
        parsed.socket = url.substr(0, url.find('?'));
        if (!url.starts_with('/') && !url.starts_with("./")) throw InputError("a socket is written as unix:///PATH");
        return parsed;
    }
    const std::string_view address = url.substr(0, url.find_first_of("/?"));
    read_address(address, parsed);
    // All databases share the server's memory, so all are surveyed, whichever one the URL names.
    if (url.substr(address.size()).find_first_not_of("/0123456789") != std::string_view::npos) {
        throw InputError("only a database number may follow the port; certificates go in --cacert, --cert and --key");
    }
    return parsed;
}

}  // namespace ttlsim
