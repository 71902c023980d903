#include "command/glob.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace ttlsim {
namespace {

char take(std::string_view& pattern) {
    const char first = pattern.front();
    pattern.remove_prefix(1);
    return first;
}

/// Consumes what follows a `[`, up to its `]` or the end.
bool class_matches(std::string_view& pattern, char byte) {
    const bool negated = pattern.starts_with('^');
    if (negated) take(pattern);
    bool found = false;
    while (!pattern.empty()) {
        char from = take(pattern);
        if (from == ']') break;
        char to = from;
        if (from == '\\' && !pattern.empty()) {
            from = to = take(pattern);
        } else if (pattern.size() >= 2 && pattern.front() == '-') {
            take(pattern);
            to = take(pattern);
        }
        found = found || (byte >= std::min(from, to) && byte <= std::max(from, to));
    }
    return found != negated;
}

/// Consumes the pattern's next part, which stands for one byte.
bool part_matches(std::string_view& pattern, char byte) {
    const char first = take(pattern);
    if (first == '?') return true;
    if (first == '[') return class_matches(pattern, byte);
    return byte == (first == '\\' && !pattern.empty() ? take(pattern) : first);
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view text) {
    // The server matches the empty name with a lone star, and with no other wildcard.
    if (text.empty()) return pattern.empty() || pattern == "*";

    // Only the latest star ever needs to take more bytes, so one place to go back to is enough.
    std::optional<std::pair<std::string_view, std::string_view>> after_star;
    while (!text.empty()) {
        if (pattern.starts_with('*')) {
            take(pattern);
            after_star = {pattern, text};
        } else if (!pattern.empty() && part_matches(pattern, text.front())) {
            take(text);
        } else if (after_star) {
            take(after_star->second);
            pattern = after_star->first;
            text = after_star->second;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace ttlsim
