#include "scenario/machine_file.hpp"

#include "fixtures/documents.hpp"
#include "report/findings.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

TEST_CASE("a calibration keeps the cost of a deletion that it measured") {
    const auto deletion_ns = [](const std::string& measured) {
        const Sandbox sandbox;
        sandbox.write("m.json", R"({"format": 1, "costs": {"reclaim": 500}, "measured": )" + measured + "}");
        return load_machine_file(sandbox.path("m.json")).costs.reclaim * find_version("redis-7.4").reclaim_cost;
    };
    CHECK(deletion_ns(R"({"server": "redis-7.4.7"})") == Approx(650));
    CHECK(deletion_ns(R"({"server": "redis-7.4.7", "reclaim_cost": 2})") == Approx(1000));
}

TEST_CASE("a summary says what is fitted, and which version no binary confirmed") {
    const std::string published = caveats(small({"machine.profile=published", "server.version=redis-8.10"}).read());
    CHECK_THAT(published, ContainsSubstring("fitted to two published drains") && ContainsSubstring("No binary"));
    CHECK_THAT(caveats(small({"server.version=redis-8.8"}).read()), !ContainsSubstring("No binary"));
}

}  // namespace
}  // namespace ttlsim
