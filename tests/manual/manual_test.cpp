// The manual's commands work as they are shown, and its links lead somewhere.
#include <filesystem>

#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

const std::filesystem::path source = TTLSIM_SOURCE_DIR;

/// Every stretch of `text` from an `open` to the next `close`, without the two.
std::vector<std::string> between(const std::string& text, std::string_view open, std::string_view close) {
    std::vector<std::string> found;
    for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
        const std::size_t from = at + open.size();
        at = text.find(close, from);
        found.push_back(text.substr(from, at - from));
    }
    return found;
}

TEST_CASE("the commands in sh blocks succeed") {
    const std::string page = GENERATE("README.md", "docs/studies.md", "docs/claims.md", "docs/send.md",
                                      "docs/reports.md", "docs/services.md");
    const std::vector<std::string> blocks = between(read_whole(source / page), "```sh\n", "```");
    REQUIRE_FALSE(blocks.empty());
    // These two scripts build first, and the second runs this very test.
    const std::string already_built = "scripts/ttlsim() { ttlsim \"$@\"; }; scripts/test() { :; }\n";
    const Sandbox sandbox;
    for (const std::string& block : blocks) {
        const Outcome outcome = sandbox.run(std::string("set -eo pipefail; ").append(already_built).append(block));
        CAPTURE(page, block, outcome.err);
        CHECK(outcome.status == 0);
    }
}

TEST_CASE("the README shows what the cliff prints") {
    const std::string shown = between(read_whole(source / "README.md"), "```text\n", "```").at(0);
    CHECK(Sandbox().run("ttlsim run cliff-5m").out == shown);
}

TEST_CASE("every link within the project has a target") {
    std::vector<std::filesystem::path> pages{source / "README.md", source / "CHANGELOG.md"};
    for (const auto& entry : std::filesystem::directory_iterator(source / "docs")) {
        if (entry.path().extension() == ".md") pages.push_back(entry.path());
    }
    for (const std::filesystem::path& page : pages) {
        for (const std::string& link : between(read_whole(page), "](", ")")) {
            if (link.starts_with("https://")) continue;
            CAPTURE(page, link);
            CHECK(std::filesystem::exists(page.parent_path() / link.substr(0, link.find('#'))));
        }
    }
}

}  // namespace
}  // namespace ttlsim
