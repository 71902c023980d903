#include "import/conf.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>
#include <glob.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/input_file.hpp"
#include "io/word_splitter.hpp"
#include "server/config/settings.hpp"

namespace ttlsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view include = "include";
/// The one setting whose value can be empty, which shows as a blank line or as nothing.
constexpr std::string_view notifications = "notify-keyspace-events";

bool is_wanted(std::string_view name) {
    return name == include ||
           std::ranges::any_of(settings_table(),
                               [&](const Setting& setting) {
                                   return setting.name == name && setting.origin == Setting::Origin::config;
                               }) ||
           std::ranges::count(reserve_directives, name) > 0;
}

bool takes_several_words(std::string_view name) {
    return std::ranges::any_of(settings_table(),
                               [&](const Setting& row) { return row.name == name && row.accumulates; });
}

/// Of `save` and `client-output-buffer-limit`.
bool is_part_of_list(std::string_view word) {
    constexpr auto classes = std::to_array<std::string_view>({"normal", "replica", "slave", "pubsub"});
    return std::ranges::count(classes, lower_case(word.substr(0, word.find(' ')))) > 0 ||
           (!word.empty() && word.front() >= '0' && word.front() <= '9');
}

/// It takes K or E, which no directive's name has.
bool turns_notifications_on(std::string_view word) {
    return word.find_first_of("KE") != std::string_view::npos && word.find(':') == std::string_view::npos;
}

/// Of "redis:7.2-alpine" or "valkey/valkey:9.0.1".
std::optional<Release> release_of_image(std::string_view image) {
    image.remove_prefix(image.rfind('/') + 1);
    const std::string_view tag = image.substr(image.find(':') + 1);
    const std::string_view number = tag.substr(0, tag.find_first_not_of("0123456789."));
    if (number.find('.') == std::string_view::npos) return std::nullopt;
    if (image.starts_with("redis:")) return Release{Family::redis, std::string(number)};
    if (image.starts_with("valkey:")) return Release{Family::valkey, std::string(number)};
    return std::nullopt;
}

/// Without the `12) ` or `12# ` that redis-cli puts before the items of a reply.
std::string_view without_number(std::string_view line) {
    const std::size_t digits = line.find_first_not_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos) return line;
    const std::string_view rest = line.substr(digits);
    return rest.starts_with(") ") || rest.starts_with("# ") ? trim(rest.substr(1)) : line;
}

/// The name that a line starts with, quoted or not, and the byte after it.
std::pair<std::string, char> leading_name(std::string_view line) {
    if (line.starts_with('"') || line.starts_with('\'')) line.remove_prefix(1);
    std::string name = lower_case(line.substr(0, 64));
    const std::size_t end = std::min(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_."), name.size());
    name.resize(end);
    return {name, end < line.size() ? line[end] : ' '};
}

class ConfParser {
public:
    ConfParser(std::string_view text, std::string_view source) : source_(source), lines_(split_lines(text)) {}

    Conf parse() {
        Conf conf;
        while (const std::optional<std::string_view> line = next_line()) {
            auto [name, after] = leading_name(*line);
            if (!is_wanted(name)) continue;
            if (!is_space(after) && after != '"' && after != '\'')
                fail(fmt::format("only a plain space may follow {}", name));
            std::string place = here();
            std::string value = read_value(name, *line);
            conf.directives.push_back({std::move(name), std::move(value), std::move(place)});
        }
        read_command_lines(conf);
        if (conf.directives.empty()) refuse_other_formats();
        refuse_unread_settings(conf);
        const auto title = std::ranges::find_if(lines_, [](std::string_view line) { return !line.empty(); });
        if ((title != lines_.end() && lower_case(*title).starts_with("# valkey")) ||
            lower_case(fs::path(source_).filename().string()).starts_with("valkey")) {
            conf.family = Family::valkey;
        }
        return conf;
    }

private:
    /// The next line that is neither blank nor a comment.
    std::optional<std::string_view> next_line() {
        while (read_ < lines_.size()) {
            const std::string_view line = lines_[read_++];
            if (!line.empty() && !line.starts_with('#')) return without_number(line);
        }
        return std::nullopt;
    }

    /// The file's words, however a shell, YAML or JSON sets them apart, each with its line.
    std::vector<std::pair<std::string_view, std::size_t>> loose_words() {
        constexpr std::string_view gaps = " \t\"',[]=\\;";
        std::vector<std::pair<std::string_view, std::size_t>> words;
        read_ = 0;
        while (std::optional<std::string_view> line = next_line()) {
            while (!line->empty() && !line->starts_with('#')) {
                const std::string_view word = line->substr(0, line->find_first_of(gaps));
                if (!word.empty() && word != "-") words.emplace_back(word, read_);
                line->remove_prefix(std::min(word.size() + 1, line->size()));
            }
        }
        return words;
    }

    /// Options such as `--maxmemory 3gb`, which win over a file's lines, and the tag of a container's image.
    void read_command_lines(Conf& conf) {
        const auto words = loose_words();
        std::map<std::string, std::string> given;
        for (auto word = words.begin(); word != words.end(); ++word) {
            read_ = word->second;
            if (const std::optional<Release> release = release_of_image(word->first);
                release && word != words.begin() && (word[-1].first == "image:" || word[-1].first == "FROM"))
                conf.release = release;
            const std::string name = word->first.starts_with("--") ? lower_case(word->first.substr(2)) : "";
            if (name == include || !is_wanted(name)) continue;
            if (takes_several_words(name)) {
                std::string list;
                for (auto part = word + 1; part != words.end() && is_part_of_list(part->first); ++part)
                    list.append(list.empty() ? "" : " ").append(part->first);
                conf.directives.push_back({name, list, here()});
                continue;
            }
            std::string value(word + 1 == words.end() || word[1].first.starts_with("--") ? "" : word[1].first);
            if (name == notifications && !turns_notifications_on(value)) value.clear();
            if (value.empty() && name != notifications) fail(fmt::format("--{} has no value", name));
            if (given.try_emplace(name, value).first->second != value)
                fail(fmt::format("--{} has two values; if this file starts two servers, keep one", name));
            conf.directives.push_back({name, value, here()});
        }
    }

    /// A setting that is named but was not read would silently stay at its default.
    void refuse_unread_settings(const Conf& conf) {
        for (const auto& [word, line] : loose_words()) {
            std::string name = lower_case(word.substr(0, word.find(':')));
            std::ranges::replace(name, '_', '-');
            name.erase(0, name.find("maxmemory"));
            if (!is_wanted(name) || std::ranges::count(conf.directives, name, &Directive::name) > 0) continue;
            read_ = line;
            fail(fmt::format("cannot tell the value of {0}; write it as \"{0} VALUE\" on a line of its own", name));
        }
    }

    void refuse_other_formats() {
        read_ = 0;
        while (const std::optional<std::string_view> line = next_line()) {
            const auto starts = [&](std::string_view start) { return line->starts_with(start); };
            if (std::ranges::any_of(std::array{"(error)", "ERR ", "NOPERM ", "NOAUTH "}, starts)) {
                fail("this is an error from the server, not its configuration; --info works without CONFIG");
            }
            if (starts("redis_version:")) fail("this is INFO output, which goes in --info");
            if (starts("{") || starts("[") || (starts("\"") && line->find("\",\"") < line->find(' '))) {
                fail("this looks like JSON or CSV; give redis.conf, or the plain output of CONFIG GET '*'");
            }
        }
    }

    std::string read_value(std::string_view name, std::string_view line) {
        if (!splitter_.split(line)) fail(fmt::format("the quotes on the line of {} do not match", name));
        const auto words = splitter_.words();
        if (words.size() == 2 || (words.size() == 3 && words[1] == "=>")) return std::string(words.back());
        if (words.size() > 2 && takes_several_words(name)) return fmt::format("{}", fmt::join(words.subspan(1), " "));
        if (words.size() > 2) {
            fail(fmt::format("{} takes one value{}", name,
                             words[2].starts_with('#') ? ", and a comment needs a line of its own" : ""));
        }

        // CONFIG GET puts the value on the next line.
        const std::size_t name_line = read_;
        const bool is_split = splitter_.split(next_line().value_or(""));
        if (takes_several_words(name)) {
            std::string list = is_split ? fmt::format("{}", fmt::join(splitter_.words(), " ")) : "";
            if (is_part_of_list(list)) return list;
            read_ = name_line;
            return "";
        }
        const bool has_word = is_split && splitter_.words().size() == 1;
        const std::string_view word = has_word ? splitter_.words().front() : "";
        if (has_word && (name != notifications || turns_notifications_on(word))) return std::string(word);
        read_ = name_line;
        if (name != notifications) fail(fmt::format("{} has no value", name));
        return "";
    }

    [[nodiscard]] std::string here() const { return fmt::format("{}:{}", source_, read_); }
    [[noreturn]] void fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", here(), cause)); }

    std::string_view source_;
    std::vector<std::string_view> lines_;
    std::size_t read_ = 0;
    WordSplitter splitter_;
};

/// In alphabetical order.
std::vector<fs::path> matches_of(const fs::path& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> release(&found, globfree);
    if (glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

/// The server's working folder is not known, so a relative path is tried beside `includer` and then from here.
std::vector<fs::path> included_files(const Directive& directive, const fs::path& includer) {
    const bool is_pattern = directive.value.find_first_of("*?[") != std::string::npos;
    for (const fs::path& path : {includer.parent_path() / directive.value, fs::path(directive.value)}) {
        if (std::error_code error; !is_pattern && fs::exists(path, error)) return {path};
        if (std::vector<fs::path> files = is_pattern ? matches_of(path) : std::vector<fs::path>{}; !files.empty())
            return files;
    }
    if (is_pattern) return {};
    throw InputError(fmt::format("{}: the included file {} is not there; copy it too, or remove the line",
                                 directive.place, directive.value));
}

void append_file(Conf& conf, const fs::path& file, int& files_left) {
    Conf own = parse_conf(read_text_file(file), file.string());
    if (!conf.family) conf.family = own.family;
    if (!conf.release) conf.release = own.release;
    for (Directive& directive : own.directives) {
        if (directive.name != include) {
            conf.directives.push_back(std::move(directive));
            continue;
        }
        for (const fs::path& included : included_files(directive, file)) {
            if (--files_left < 0)
                throw InputError(fmt::format("{}: too many includes; does a file include itself?", directive.place));
            append_file(conf, included, files_left);
        }
    }
}

}  // namespace

Conf parse_conf(std::string_view text, std::string_view source) {
    // Text from a web page has spaces that do not break.
    const std::string plain = boost::replace_all_copy(std::string(text), "\u00a0", " ");
    return ConfParser(plain, source).parse();
}

Conf read_conf(const std::vector<std::string>& files) {
    Conf conf;
    int files_left = 256;
    for (const std::string& file : files) append_file(conf, file, files_left);
    return conf;
}

}  // namespace ttlsim
