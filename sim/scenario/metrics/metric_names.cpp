#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "core/text.hpp"
#include "scenario/metrics/readings.hpp"

namespace ttlsim {
namespace {

constexpr auto known_metrics = std::to_array<KnownMetric>({
    // redis_exporter
    {"redis_memory_used_bytes", Quantity::used_memory, Form::level},
    {"redis_memory_used_rss_bytes", Quantity::rss, Form::level},
    {"redis_db_keys", Quantity::keys, Form::level},
    {"redis_expired_keys_total", Quantity::expired, Form::total},
    {"redis_evicted_keys_total", Quantity::evicted, Form::total},
    {"redis_keyspace_hits_total", Quantity::hits, Form::total},
    {"redis_keyspace_misses_total", Quantity::misses, Form::total},
    {"redis_commands_processed_total", Quantity::commands, Form::total},
    // INFO, and a result's series
    {"used_memory", Quantity::used_memory, Form::level},
    {"used_memory_rss", Quantity::rss, Form::level},
    {"dbsize", Quantity::keys, Form::level},
    {"expired_keys", Quantity::expired, Form::total},
    {"evicted_keys", Quantity::evicted, Form::total},
    {"keyspace_hits", Quantity::hits, Form::total},
    {"keyspace_misses", Quantity::misses, Form::total},
    {"total_commands_processed", Quantity::commands, Form::total},
    {"instantaneous_ops_per_sec", Quantity::commands, Form::per_second},
    // CloudWatch
    {"BytesUsedForCache", Quantity::used_memory, Form::level},
    {"BytesUsedForMemoryDB", Quantity::used_memory, Form::level},
    {"CurrItems", Quantity::keys, Form::level},
    {"Reclaimed", Quantity::expired, Form::per_period},
    {"Evictions", Quantity::evicted, Form::per_period},
    {"CacheHits", Quantity::hits, Form::per_period},
    {"CacheMisses", Quantity::misses, Form::per_period},
    {"KeyspaceHits", Quantity::hits, Form::per_period},
    {"KeyspaceMisses", Quantity::misses, Form::per_period},
    {"GetTypeCmds", Quantity::commands, Form::per_period},
    {"SetTypeCmds", Quantity::commands, Form::per_period},
});

/// In lower case, with a space on each side of every word, and nothing else between words.
std::string spaced_words(std::string_view text) {
    std::string spaced = " ";
    for (const char byte : lower_case(text) + ' ') {
        const bool in_word = std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
        if (in_word || spaced.back() != ' ') spaced += in_word ? byte : ' ';
    }
    return spaced;
}

}  // namespace

std::optional<KnownMetric> recognise_metric(std::string_view heading) {
    const std::string words = spaced_words(heading);
    const auto has = [&](std::string_view word) { return words.find(spaced_words(word)) != std::string::npos; };
    const auto named = [&](const KnownMetric& known) { return has(known.name); };
    // With two names it is a formula, such as a hit rate.
    if (std::ranges::count_if(known_metrics, named) != 1) return std::nullopt;
    KnownMetric metric = *std::ranges::find_if(known_metrics, named);
    if (has("rate") || has("irate") || has("per second") || heading.ends_with("/s")) {
        if (metric.form == Form::level) return std::nullopt;
        metric.form = Form::per_second;
    }
    // The services count by the minute.
    if (metric.form == Form::per_period && has("average")) metric.form = Form::per_minute;
    // These count over a window that the heading may not give.
    if (has("increase") || has("delta")) return std::nullopt;
    return metric;
}

}  // namespace ttlsim
