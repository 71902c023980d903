#include "command/table.hpp"
#include "core/error.hpp"
#include "io/text.hpp"
#include "io/word_splitter.hpp"
#include "workload/trace/format.hpp"

namespace ttlsim {
namespace {

/// `1339518083.107412 [0 127.0.0.1:60866] "get" "k"`
struct Parts {
    std::string_view time;
    DbIndex db;
    std::string_view words;
};

std::optional<Parts> cut(std::string_view text) {
    // A raw socket shows the mark of a status reply.
    if (text.starts_with('+')) text.remove_prefix(1);
    const std::size_t open = text.find(" [");
    const std::size_t close = text.find("] \"", open);
    if (close == std::string_view::npos) return std::nullopt;
    const std::string_view origin = text.substr(open + 2, close - open - 2);
    const std::optional<DbIndex> db = to_number<DbIndex>(origin.substr(0, origin.find(' ')));
    if (!db) return std::nullopt;
    return Parts{text.substr(0, open), *db, text.substr(close + 2)};
}

class MonitorFormat final : public TraceFormat {
public:
    bool parse(std::string_view text, TraceLine& line) override {
        text = trim(text);
        if (text.empty() || text == "OK" || text.starts_with("^C") || text.starts_with("Error: ")) return false;
        // Messages quote nothing of the line, which may hold a secret.
        const std::optional<Parts> parts = cut(text);
        if (!parts) throw InputError("the line is not MONITOR output: TIME [DB CLIENT] \"COMMAND\" ...");
        if (!splitter_.split(parts->words)) throw InputError("the line has unbalanced quotes");
        line.time = parse_timestamp(parts->time);

        const Words words = splitter_.words();
        line.db = parts->db;
        if (translate(words)) {
            line.actions.swap(call_.actions);
        } else {
            line.unmodelled = words.front();
        }
        return true;
    }

private:
    /// False for a command that the model lacks, or that the server rejected.
    bool translate(Words words) {
        const Command* command = find_command(words.front());
        if (command == nullptr) return false;
        try {
            command->parse(words.subspan(1), call_);
        } catch (const ErrorReply&) {
            return false;
        }
        return !call_.actions.empty();
    }

    Call call_;
    WordSplitter splitter_;
};

}  // namespace

std::unique_ptr<TraceFormat> detect_monitor(std::string_view first_line) {
    return cut(trim(first_line)) ? std::make_unique<MonitorFormat>() : nullptr;
}

}  // namespace ttlsim
