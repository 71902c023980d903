#include "live/remote/cluster_map.hpp"

#include <algorithm>
#include <climits>

#include "io/text.hpp"
#include "io/word_splitter.hpp"

namespace ttlsim {
namespace {

/// Takes "10.0.0.5:6379@16379,host.example.com". A certificate is for the name, and a node alone may know neither.
ServerUrl url_of_node(std::string_view address, ServerUrl url) {
    const std::string_view socket = address.substr(0, address.find_first_of("@,"));
    const std::size_t colon = socket.rfind(':');
    const std::string_view rest = address.substr(std::min(address.find(','), address.size() - 1) + 1);
    const std::string_view name = rest.substr(0, rest.find(','));
    if (colon != 0) url.host = url.uses_tls && !name.empty() ? name : socket.substr(0, colon);
    url.port = to_number<std::uint16_t>(socket.substr(colon + 1)).value_or(url.port);
    url.socket.clear();
    return url;
}

}  // namespace

std::vector<ClusterShard> parse_shards(std::string_view nodes, const ServerUrl& asked) {
    enum Column : std::uint8_t { id, address, flags, primary, first_range = 8 };
    std::vector<ClusterShard> shards;
    std::vector<std::string> ids;
    std::string asked_id;
    WordSplitter splitter;
    for (const std::string_view line : split_lines(nodes)) {
        if (!splitter.split(line) || splitter.words().size() < first_range || splitter.words()[address].empty())
            continue;
        const auto words = splitter.words();
        const bool is_asked = words[flags].starts_with("myself");
        if (is_asked) asked_id = words[primary] == "-" ? words[id] : words[primary];
        ClusterShard shard{is_asked ? asked : url_of_node(words[address], asked), INT_MAX};
        for (const std::string_view range : words.subspan(first_range)) {
            // A slot that is on its way to another node is listed again, in brackets.
            const auto first = to_number<std::uint16_t>(range.substr(0, range.find('-')));
            const auto last = to_number<std::uint16_t>(range.substr(range.find('-') + 1));
            if (!first || last < first) continue;
            shard.first_slot = std::min<int>(shard.first_slot, *first);
            shard.slots = std::min(shard.slots + *last - *first + 1, 16384);
        }
        if (shard.slots == 0) continue;
        shards.push_back(std::move(shard));
        ids.emplace_back(words[id]);
    }
    for (std::size_t at = 0; at < shards.size(); ++at) shards[at].is_asked = ids[at] == asked_id;
    std::ranges::stable_sort(shards, {}, &ClusterShard::first_slot);
    return shards;
}

}  // namespace ttlsim
