#pragma once

#include <span>
#include <string>
#include <string_view>

#include "scenario/document.hpp"

// An HTML report holds its scenarios, so that whoever gets the page can run it again.
namespace ttlsim {

/// The element to put in the page. Each scenario is JSON text.
std::string scenarios_element(std::string_view title, std::span<const std::string> scenarios);

/// Whether the text is HTML, and so no scenario by itself.
bool is_page(std::string_view text);

struct EmbeddedScenario {
    std::string title;
    std::string json;
};

/// Scenario `number`, counting from 1, or the only one for 0. Throws InputError, which starts with `origin`.
EmbeddedScenario scenario_in_page(std::string_view page, std::size_t number, const std::string& origin);

/// The document's JSON with no need of a machine profile's file, and no absolute path.
std::string portable_text(const Document& document);

}  // namespace ttlsim
