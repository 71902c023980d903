#include "live/remote/remote_server.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/error.hpp"

namespace ttlsim {
namespace {

constexpr std::chrono::seconds remote_patience{10};

/// A filter to put before a socket.
BIO* new_tls_stream(const TlsFiles& files) {
    const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    SSL_CTX* context = owner.get();
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    const auto load = [&](const std::string& file, const auto& loader, auto... more) {
        if (file.empty() || loader(context, file.c_str(), more...) == 1) return;
        const char* reason = ERR_reason_error_string(ERR_get_error());
        throw InputError(fmt::format("{}: cannot be loaded as PEM: {}", file, reason ? reason : "it cannot be read"));
    };
    if (files.authority.empty()) SSL_CTX_set_default_verify_paths(context);
    load(files.authority, SSL_CTX_load_verify_locations, nullptr);
    load(files.certificate, SSL_CTX_use_certificate_chain_file);
    load(files.key, SSL_CTX_use_PrivateKey_file, SSL_FILETYPE_PEM);
    return BIO_new_ssl(context, 1);
}

}  // namespace

RemoteServer::RemoteServer(const ServerUrl& url, const TlsFiles& tls)
    : RedisConnection(remote_patience), address_(url.address()), uses_tls_(url.uses_tls) {
    const timeval limit{remote_patience.count(), 0};
    open(url.socket.empty() ? redisConnectWithTimeout(url.host.c_str(), url.port, limit)
                            : redisConnectUnixWithTimeout(url.socket.c_str(), limit));
    if (uses_tls_) shake_hands(url.host, tls);
    if (url.password) log_in(url);
}

void RemoteServer::shake_hands(const std::string& host, const TlsFiles& files) {
    BIO* tls = new_tls_stream(files);
    stream_.reset(BIO_push(tls, stream_.release()));
    SSL* session = nullptr;
    BIO_get_ssl(tls, &session);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
        if (SSL_set1_host(session, host.c_str()) != 1) fail("has a host name that no certificate can be verified for");
        SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, const_cast<char*>(host.c_str()));
    }
    for (const auto give_up = WallClock::now() + remote_patience; BIO_do_handshake(tls) <= 0;) {
        if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
            const bool is_misnamed =
                verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
            fail(fmt::format(
                "has a certificate that fails verification: {}; {}", X509_verify_cert_error_string(verdict),
                is_misnamed ? "use the host name that it was issued for" : "--cacert names an authority to trust"));
        }
        if (!BIO_should_retry(tls) || WallClock::now() > give_up)
            fail("makes no TLS handshake (is it a redis:// server?)");
        pollfd socket = interest();
        await_sockets({&socket, 1}, Duration::max());
    }
}

void RemoteServer::log_in(const ServerUrl& url) {
    const WireReply reply =
        call(url.user.empty() ? Command{"AUTH", *url.password} : Command{"AUTH", url.user, *url.password});
    // A server that wants no password says ERR, and the next command shows whether that was so.
    if (reply->type == REDIS_REPLY_ERROR && error_code_of(*reply) != "ERR") {
        fail(fmt::format("refuses the user or the password ({})", error_code_of(*reply)));
    }
}

Info RemoteServer::info(std::string_view section) {
    const WireReply reply = call({"INFO", section});
    if (error_code_of(*reply) == "NOAUTH")
        fail("wants a password: set REDISCLI_AUTH, and name any user as in redis://USER@HOST");
    if (reply->type != REDIS_REPLY_STRING) fail(fmt::format("does not allow INFO ({})", error_code_of(*reply)));
    return parse_info(text_of(*reply), address_);
}

void RemoteServer::fail(const std::string& trouble) const {
    const char* guess = uses_tls_ ? " (does it want --cert and --key?)" : " (does it want rediss://?)";
    throw std::runtime_error(fmt::format("{} {}{}", address_, trouble, !has_answered_ && unanswered_ > 0 ? guess : ""));
}

std::string_view error_code_of(const redisReply& reply) {
    const std::string_view text = reply.type == REDIS_REPLY_ERROR ? text_of(reply) : "an unexpected reply";
    return reply.type == REDIS_REPLY_ERROR ? text.substr(0, text.find(' ')) : text;
}

}  // namespace ttlsim
