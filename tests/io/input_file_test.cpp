#include "io/input_file.hpp"

#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

TEST_CASE("an archive gives its text, and a damaged one is an error") {
    const std::string packer = GENERATE("gzip", "zstd", "xz");
    const Sandbox sandbox;
    REQUIRE(sandbox.run(fmt::format("seq 50000 > plain; {} < plain > packed", packer)).status == 0);
    CHECK((read_text_file(sandbox.path("packed")) == sandbox.read("plain")));

    std::string damaged = sandbox.read("packed");
    damaged[damaged.size() / 2] ^= 1;
    sandbox.write("damaged", damaged);
    CHECK_THROWS_WITH(read_text_file(sandbox.path("damaged")), ContainsSubstring(packer + " data"));
}

TEST_CASE("text is the same in UTF-8, with a byte-order mark, and in UTF-16") {
    const Sandbox sandbox;
    sandbox.write("text", GENERATE(std::string("h\xc3\xa9"), std::string("\xef\xbb\xbfh\xc3\xa9"),
                                   std::string("\xff\xfeh\0\xe9\0", 6)));
    CHECK(read_text_file(sandbox.path("text")) == "h\xc3\xa9");
}

}  // namespace
}  // namespace ttlsim
