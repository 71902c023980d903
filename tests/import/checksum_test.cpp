#include <string>

#include "import/rdb/input.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

TEST_CASE("the checksum is the same however the bytes are cut") {
    CHECK(rdb_checksum(0, "123456789") == 0xe9c6d914c4b8d9ca);
    std::string bytes;
    std::uint64_t bytewise = 0;
    for (int count = 1; count < 100; ++count) {
        bytes += static_cast<char>(count * 37);
        bytewise = rdb_checksum(bytewise, bytes.substr(bytes.size() - 1));
        CHECK(rdb_checksum(rdb_checksum(0, bytes.substr(0, 1)), bytes.substr(1)) == bytewise);
    }
}

}  // namespace
}  // namespace ttlsim
