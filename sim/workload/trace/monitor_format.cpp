#include <functional>
#include <map>

#include "command/table.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "io/word_splitter.hpp"
#include "workload/trace/format.hpp"

namespace ttlsim {
namespace {

/// `1339518083.107412 [0 127.0.0.1:60866] "get" "k"`
struct Parts {
    std::string_view time;
    DbIndex db;
    std::string_view client;
    std::string_view words;
};

std::optional<Parts> cut(std::string_view text) {
    // A raw socket shows the mark of a status reply.
    if (text.starts_with('+')) text.remove_prefix(1);
    const std::size_t open = text.find(" [");
    const std::size_t close = text.find("] \"", open);
    if (close == std::string_view::npos) return std::nullopt;
    const std::string_view origin = text.substr(open + 2, close - open - 2);
    const std::string_view index = origin.substr(0, origin.find(' '));
    const std::optional<DbIndex> db = to_number<DbIndex>(index);
    if (!db) return std::nullopt;
    return Parts{text.substr(0, open), *db, trim(origin.substr(index.size())), text.substr(close + 2)};
}

class MonitorFormat final : public TraceFormat {
public:
    explicit MonitorFormat(bool keeps_words) : keeps_words_(keeps_words) {}

    bool parse(std::string_view text, TraceLine& line) override {
        text = trim(text);
        if (text.empty() || text == "OK" || text.starts_with("^C") || text.starts_with("Error: ")) return false;
        // Messages quote nothing of the line, which may hold a secret.
        const std::optional<Parts> parts = cut(text);
        if (!parts) throw InputError("the line is not MONITOR output: TIME [DB CLIENT] \"COMMAND\" ...");
        if (!splitter_.split(parts->words)) throw InputError("the line has unbalanced quotes");
        line.time = parse_timestamp(parts->time);
        line.db = parts->db;
        line.client = parts->client;
        line.words = splitter_.words();
        line.command = translate(line);
        if (line.command == nullptr) {
            line.unmodelled = line.words.front();
            return true;
        }
        if (keeps_words_) call_.details.front().spelling = call_.spelling(line.words.front());
        line.actions.swap(call_.actions);
        line.details.swap(call_.details);
        if (line.client == "lua") line.actions.front().link = Link::nested;
        if (!transactions_.empty() || line.command->name == "multi") follow_transaction(line);
        return true;
    }

private:
    /// Null for a command that the model lacks, or that the server rejected.
    const Command* translate(const TraceLine& line) {
        const Command* command = find_command(line.words.front());
        if (command == nullptr) return nullptr;
        try {
            call_.unix_time = std::chrono::floor<Millis>(line.time);
            command->parse(line.words.subspan(1), call_);
        } catch (const ErrorReply&) {
            return nullptr;
        }
        return call_.actions.empty() ? nullptr : command;
    }

    /// MULTI shows when it is sent, but its commands only when EXEC runs them, perhaps after those of other clients. So
    /// it waits for the first of them.
    void follow_transaction(TraceLine& line) {
        const auto open = transactions_.find(line.client);
        if (open == transactions_.end()) {
            if (line.command->name != "multi") return;
            transactions_.emplace(line.client, std::move(line.details.front()));
            line.actions.clear();
            line.details.clear();
            return;
        }
        line.actions.front().link = Link::nested;
        if (std::optional<Detail>& unsent = open->second) {
            line.actions.insert(line.actions.begin(), {.op = Op::multi});
            line.details.insert(line.details.begin(), std::move(*unsent));
            unsent.reset();
        }
        if (line.command->name == "exec" || line.command->name == "discard") transactions_.erase(open);
    }

    bool keeps_words_;
    Call call_;
    WordSplitter splitter_;
    std::map<std::string, std::optional<Detail>, std::less<>> transactions_;  ///< by client
};

}  // namespace

std::unique_ptr<TraceFormat> detect_monitor(std::string_view first_line, bool keeps_words) {
    return monitor_time(first_line) ? std::make_unique<MonitorFormat>(keeps_words) : nullptr;
}

std::optional<Duration> monitor_time(std::string_view text) {
    try {
        TraceLine line;
        return MonitorFormat(false).parse(text, line) ? std::optional(line.time) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace ttlsim
