#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/style.hpp"
#include "run/result.hpp"

// Figures and lists inside a sentence, and sentences on a terminal. A null figure reads as 0.
namespace ttlsim {

std::string in_seconds(Figure figure);
std::string in_bytes(Figure figure);
/// "1 write", "1.20M writes".
std::string counted(Figure figure, std::string_view noun);
/// "210 MB (200mb)", since the first alone would puzzle whoever typed the second.
std::string as_typed(Bytes size);

/// "a", "a and b", "a, b and c".
std::string in_words(const std::vector<std::string>& items);

std::string paragraphs_text(const std::vector<std::string>& paragraphs, const Style& style);

/// Whole mebibytes, also as Kubernetes writes them: "2.15 GB (2048Mi)".
std::string as_limit(double bytes);

}  // namespace ttlsim
