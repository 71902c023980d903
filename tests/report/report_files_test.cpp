// Reports that leave the machine: HTML pages that can be run again, and the files of a gate.
#include <boost/algorithm/string/replace.hpp>

#include "fixtures/small_scenarios.hpp"
#include "support/catch.hpp"
#include "support/real_server.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

/// The commands under "To make this again".
std::string recipe_in(const std::string& page) {
    const std::size_t start = page.find('>', page.find("<pre", page.find("To make this again"))) + 1;
    std::string commands = page.substr(start, page.find("</pre>", start) - start);
    boost::replace_all(commands, "&lt;", "<");
    boost::replace_all(commands, "&gt;", ">");
    return commands;
}

class Sender : public Sandbox {
public:
    Sender() {
        write("mine.json", small_overlap);
        write("box.json", read_whole(TTLSIM_SOURCE_DIR "/tests/scenario/format-1/machine.json"));
    }
};

TEST_CASE("a report comes out the same from its own file alone") {
    const std::string command = GENERATE(
        "run mine.json --set 'description=</script>' --set machine.profile=box.json --seed 7 --expect 'drain_s < 99'",
        "run --keys 2000 --jitter 1s --server redis-7.2 --seeds 2",
        "sweep mine.json --set server.hz=20 --vary server.maxmemory=7m,9m --figures refused_writes",
        "solve mine.json --min server.maxmemory --between 5m,20m --until 'refused_writes == 0' --seeds 1",
        "advise mine.json --managed --short-ttls");
    CAPTURE(command);
    const Sender sender;
    REQUIRE(sender.run("ttlsim " + command + " --plot sent.html").status == 0);
    const Sandbox reader;
    reader.write("report.html", sender.read("sent.html"));
    CHECK(reader.run(recipe_in(sender.read("sent.html"))).err.empty());
    CHECK((reader.read("again.html") == sender.read("sent.html")));
}

TEST_CASE("a report of saved results comes again from its own file, with the same figures") {
    const std::string commands = GENERATE(
        "ttlsim run mine.json -o again-1.json; ttlsim run mine.json --set machine.profile=box.json -o again-2.json",
        "for k in 1 2; do ttlsim sweep mine.json --vary server.hz=10,50,100 --shard $k/2 -o again-$k.json; done");
    const Sender sender;
    REQUIRE(sender.run(commands + "; ttlsim plot again-?.json -o sent.html").status == 0);
    const Sandbox reader;
    reader.write("report.html", sender.read("sent.html"));
    CHECK(reader.run("set -e; " + recipe_in(sender.read("sent.html"))).status == 0);
    CHECK((reader.read("again.html") == sender.read("sent.html")));
}

TEST_CASE("a page that is no report, or holds several scenarios, says so") {
    const Sender box;
    box.write("other.html", "<!doctype html><p>Hello");
    CHECK_THAT(box.run("ttlsim run other.html").err, ContainsSubstring("holds no scenario"));
    CHECK_THAT(
        box.run("ttlsim run mine.json --seeds 2 -o r.json && ttlsim plot r.json -o r.html && ttlsim run r.html").err,
        ContainsSubstring("r.html#1"));
}

TEST_CASE("a plot on standard output comes alone, from verify too") {
    const Sandbox box;
    box.write("s.json", R"({"duration": "500ms", "keys": {"k": {"count": 100, "ttl": "100ms"}}})");
    const Outcome drawn =
        box.run("ttlsim verify s.json --plot - --server-bin '" + test::server_binary().string() + "'");
    CHECK(drawn.out.ends_with("</svg>\n"));
}

TEST_CASE("a report names the files of its scenario without their folders") {
    const std::string command = GENERATE(
        "run d/r.json --set clients.c.rate.file=m.csv --plot out.html",
        "sweep d/r.json --set clients.c.rate.file=m.csv --vary server.hz=10,20 -o out.json",
        "run d/r.json --set changes.0.at=1s --set changes.0.clients.c.rate.file=m.csv --plot out.html",
        // Without its --vary, this scenario is not whole.
        "sweep d/r.json --set clients.c.rate.file=m.csv --set keys.k.count=null --vary keys.k.count=5,9 -o out.json");
    CAPTURE(command);
    const Sandbox box;
    std::filesystem::create_directory(box.path("d"));
    box.write("d/r.json",
              R"({"duration": 2, "keys": {"k": {"count": 9}}, "clients": {"c": {"command": "get", "rate": 5}}})");
    box.write("m.csv", "time,total_commands_processed\n0,0\n10,900\n20,1900\n");
    REQUIRE(box.run("ttlsim " + command).status == 0);
    const std::string written = box.run("cat out.*").out;
    CHECK(written.find(R"("file": "m.csv")") != std::string::npos);
    CHECK(written.find("/m.csv") == std::string::npos);
}

TEST_CASE("JUnit has a case for each condition of each variant") {
    const Sender box;
    const std::string gate =
        R"( mine.json --set 'expect=["refused_writes == 0", "peak_used_memory < 1gb"]' -o junit.xml)";
    const std::string outcomes = R"(python3 -c 'import xml.etree.ElementTree as x
for case in x.parse("junit.xml").iter("testcase"): print(case.get("classname"), case.get("name"), case[0].tag, sep="; ")')";
    CHECK(box.run("ttlsim run" + gate).status == 1);
    CHECK(box.run(outcomes).out ==
          "mine.json; refused_writes == 0; failure\nmine.json; peak_used_memory < 1gb; system-out\n");
    CHECK(box.run("ttlsim sweep" + gate + " --vary server.maxmemory=7m,20m --seeds 2").status == 1);
    CHECK_THAT(box.run(outcomes).out, ContainsSubstring("maxmemory 7m; refused_writes == 0; failure") &&
                                          ContainsSubstring("maxmemory 20m; refused_writes == 0; system-out"));
    CHECK(box.run("ttlsim run mine.json -o none.xml").status == 2);
}

TEST_CASE("Markdown leads with what failed, and keeps names as text") {
    const Sender box;
    CHECK(box.run("ttlsim run mine.json --expect 'drain_s < 1h' --expect 'refused_writes == 0' -o r.md").status == 1);
    CHECK_THAT(box.read("r.md"), ContainsSubstring("1 of 2 conditions not met") &&
                                     ContainsSubstring("|---|\n| ❌ | refused\\_writes == 0 | missed, at"));
    CHECK(box.run("ttlsim sweep mine.json --vary 'description=a|b,<i>@all' -o s.md").status == 0);
    CHECK_THAT(box.read("s.md"), ContainsSubstring("| a\\|b |") && ContainsSubstring("| \\<i\\>@<!-- -->all |"));
}

TEST_CASE("the summary speaks of a sample, of nodes and of a kill") {
    const Sender box;
    const auto said = [&](const std::string& options) {
        return box.run("ttlsim run mine.json " + options + " | tr '\\n' ' '").out;
    };
    CHECK_THAT(said("--one-in 2"), ContainsSubstring("sample of one key in 2") && ContainsSubstring("MB ±"));
    CHECK_THAT(said(""), ContainsSubstring("needs a limit of") && ContainsSubstring("Mi)") && !ContainsSubstring("±"));
    CHECK_THAT(said(R"(--set 'server.shards={"big": 3, "small": 1}' --maxmemory 6m)"),
               ContainsSubstring("node big is the first to fill"));
    CHECK_THAT(said("--set clients.writer.limit=null --set clients.writer.rate=10"),
               ContainsSubstring("has not settled"));
    CHECK_THAT(said("--set machine.memory=10mb"), ContainsSubstring("was killed at") && ContainsSubstring("of data") &&
                                                      ContainsSubstring("needs a limit of"));
}

}  // namespace
}  // namespace ttlsim
