#include "live/remote/name_draw.hpp"

#include <algorithm>
#include <cmath>

#include "core/digits.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace ttlsim {
namespace {

/// Keys in one round trip: a fraction of a millisecond of the server's time.
constexpr std::size_t batch_keys = 100;
/// Listing this many names is as much work for the server as examining one key.
constexpr std::size_t names_per_key = 20;

std::vector<std::string_view> names_in(const redisReply& list) {
    std::vector<std::string_view> names;
    names.reserve(list.elements);
    for (const redisReply* name : std::span(list.element, list.elements)) names.push_back(text_of(*name));
    return names;
}

/// The cursor counts buckets with its bits in reverse.
double share_scanned(std::uint64_t cursor) {
    return static_cast<double>(reverse_bits(cursor)) * 0x1p-64;
}

/// SCAN goes in the order of the keys' hashes, so the first that it finds are a fair draw. Where it goes slot by
/// slot, it must go all the way, and keep a share of the names.
NameDraw draw_by_scan(RemoteServer& server, const NameQuota& quota, const TakeNames& take) {
    const double kept =
        quota.by_slot ? std::min(static_cast<double>(quota.wanted) / static_cast<double>(quota.keys), 1.0) : 1;
    const auto count = static_cast<std::uint64_t>(std::min(batch_keys / kept, 2000.0));
    // A sparse table gives few keys for a call, so calls are bounded too.
    std::uint64_t calls_left = quota.by_slot ? 20'000 + 4 * quota.keys / count : 10 + 4 * quota.wanted / count;
    std::uint64_t left = quota.by_slot ? 2 * quota.keys : quota.wanted;
    double owed = 0;
    double listed = 0;
    double taken = 0;
    std::string cursor = "0";
    do {
        const WireReply page = server.call({"SCAN", cursor, "COUNT", std::to_string(count)});
        if (page->type != REDIS_REPLY_ARRAY || page->elements != 2)
            return {.refusal = std::string(error_code_of(*page))};
        cursor = text_of(*page->element[0]);
        std::vector<std::string_view> names;
        for (const std::string_view name : names_in(*page->element[1])) {
            ++listed;
            if ((owed += kept) < 1 || left == 0) continue;
            names.push_back(name);
            --owed, --left, ++taken;
        }
        take(names, cursor == "0" ? 0 : std::max<std::size_t>(names.size(), count / names_per_key));
    } while (cursor != "0" && left > 0 && --calls_left > 0);
    const double scanned = cursor == "0"   ? 1
                           : quota.by_slot ? 0
                                           : share_scanned(to_number<std::uint64_t>(cursor).value_or(0));
    return {.share = scanned * taken / std::max(listed, 1.0), .is_share_sure = cursor == "0"};
}

/// None if the server does not allow it.
std::optional<std::vector<std::uint64_t>> count_by_slot(RemoteServer& server) {
    constexpr std::size_t all_slots = 16384;
    constexpr std::size_t slots_a_call = 512;
    if (server.call({"CLUSTER", "GETKEYSINSLOT", "0", "0"})->type != REDIS_REPLY_ARRAY) return std::nullopt;
    std::vector<std::uint64_t> counts;
    bool is_allowed = true;
    while (counts.size() < all_slots && is_allowed) {
        for (std::size_t at = 0; at < slots_a_call; ++at)
            server.queue(RemoteServer::Command{"CLUSTER", "COUNTKEYSINSLOT", std::to_string(counts.size() + at)});
        for (std::size_t at = 0; at < slots_a_call; ++at) {
            const WireReply reply = server.await_reply();
            is_allowed &= reply->type == REDIS_REPLY_INTEGER;
            counts.push_back(static_cast<std::uint64_t>(std::max(reply->integer, 0LL)));
        }
    }
    return is_allowed ? std::optional(counts) : std::nullopt;
}

/// Each slot gives its share of the names, so a heavy hash tag gets its due.
NameDraw draw_by_slot(RemoteServer& server, const std::vector<std::uint64_t>& counts, double share,
                      const TakeNames& take) {
    // The first of a bucket is its newest key, so a few buckets are listed and the choice is by another hash.
    constexpr std::size_t spare_names = 16;
    std::vector<std::size_t> wanted;
    std::size_t waiting = 0;
    double owed = 0.5;
    for (std::size_t slot = 0; slot < counts.size(); ++slot) {
        owed += share * static_cast<double>(counts[slot]);
        if (owed >= 1) {
            waiting += wanted.emplace_back(static_cast<std::size_t>(owed));
            owed -= std::floor(owed);
            server.queue(RemoteServer::Command{"CLUSTER", "GETKEYSINSLOT", std::to_string(slot),
                                               std::to_string(wanted.back() + spare_names)});
        }
        if (waiting < batch_keys && slot + 1 < counts.size()) continue;

        std::vector<WireReply> lists;
        std::vector<std::string_view> names;
        for (const std::size_t count : wanted) {
            std::vector<std::string_view> listed = names_in(*lists.emplace_back(server.await_reply()));
            std::ranges::sort(listed, {}, [](std::string_view name) { return hash_text(name, 0); });
            names.insert(names.end(), listed.begin(),
                         listed.begin() + static_cast<std::ptrdiff_t>(std::min(count, listed.size())));
        }
        for (std::size_t at = 0; at < names.size(); at += 2 * batch_keys) {
            const Names batch = Names(names).subspan(at, std::min(2 * batch_keys, names.size() - at));
            take(batch, batch.size());
        }
        wanted.clear();
        waiting = 0;
    }
    return {.share = share};
}

}  // namespace

NameDraw draw_names(RemoteServer& server, const NameQuota& quota, const TakeNames& take) {
    // One call lists all that a slot gives, which must not hold the server up.
    constexpr std::uint64_t most_by_slot = 50'000;
    if (quota.by_slot && quota.wanted < quota.keys && quota.wanted <= most_by_slot) {
        if (const auto counts = count_by_slot(server))
            return draw_by_slot(server, *counts, static_cast<double>(quota.wanted) / static_cast<double>(quota.keys),
                                take);
    }
    return draw_by_scan(server, quota, take);
}

}  // namespace ttlsim
