#include "report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"

namespace ttlsim {

std::string in_seconds(Figure figure) {
    return humanize(figure.value_or(0), Unit::seconds);
}

std::string in_bytes(Figure figure) {
    return humanize(figure.value_or(0), Unit::bytes);
}

std::string counted(Figure figure, std::string_view noun) {
    return fmt::format("{} {}{}", humanize(figure.value_or(0), Unit::count), noun, figure == 1 ? "" : "s");
}

std::string as_typed(Bytes size) {
    const std::string spelt = spell_bytes(size);
    return in_bytes(static_cast<double>(size)) + (spelt.ends_with('b') ? " (" + spelt + ")" : "");
}

std::string in_words(const std::vector<std::string>& items) {
    if (items.size() < 2) return items.empty() ? "" : items.front();
    return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string paragraphs_text(const std::vector<std::string>& paragraphs, const Style& style) {
    std::string text;
    for (const std::string& paragraph : paragraphs) text += wrap(printable(paragraph), style.width);
    return text;
}

std::string as_limit(double bytes) {
    return fmt::format("{} ({:.0f}Mi)", in_bytes(bytes), bytes / 0x1p20);
}

}  // namespace ttlsim
