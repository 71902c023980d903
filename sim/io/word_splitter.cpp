#include "io/word_splitter.hpp"

#include <charconv>

#include "core/text.hpp"

namespace ttlsim {
namespace {

/// Consumes what follows a backslash in double quotes. `rest` is not empty.
char take_escape(std::string_view& rest) {
    if (unsigned char byte = 0; rest.size() >= 3 && rest[0] == 'x' &&
                                std::from_chars(rest.data() + 1, rest.data() + 3, byte, 16).ptr == rest.data() + 3) {
        rest.remove_prefix(3);
        return static_cast<char>(byte);
    }
    const char letter = rest.front();
    rest.remove_prefix(1);
    const std::size_t escape = std::string_view("nrtab").find(letter);
    return escape == std::string_view::npos ? letter : std::string_view("\n\r\t\a\b")[escape];
}

/// Consumes up to the closing `quote`, which must end the word.
bool take_quoted(std::string_view& rest, char quote, char*& out) {
    while (!rest.empty()) {
        char byte = rest.front();
        rest.remove_prefix(1);
        if (byte == quote) return rest.empty() || is_space(rest.front());
        if (byte == '\\' && !rest.empty() && (quote == '"' || rest.front() == '\'')) byte = take_escape(rest);
        *out++ = byte;
    }
    return false;
}

bool take_word(std::string_view& rest, char*& out) {
    while (!rest.empty() && !is_space(rest.front())) {
        const char byte = rest.front();
        rest.remove_prefix(1);
        if (byte == '"' || byte == '\'') return take_quoted(rest, byte, out);
        *out++ = byte;
    }
    return true;
}

}  // namespace

bool WordSplitter::split(std::string_view line) {
    words_.clear();
    // The words are never longer than their line, so the buffer stays where it is while they are written.
    if (bytes_.size() < line.size()) bytes_.resize(line.size());
    char* out = bytes_.data();
    for (line = trim(line); !line.empty(); line = trim(line)) {
        const char* word = out;
        if (!take_word(line, out)) return false;
        words_.emplace_back(word, static_cast<std::size_t>(out - word));
    }
    return true;
}

}  // namespace ttlsim
