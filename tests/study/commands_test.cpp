#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "fixtures/small_scenarios.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

class Folder : public Sandbox {
public:
    Folder() {
        write("cliff.json", small_cliff);
        write("overlap.json", small_overlap);
    }

    /// Standard output of a command that must succeed.
    [[nodiscard]] std::string output(const std::string& command) const {
        const Outcome outcome = run(command);
        INFO(command << '\n' << outcome.err);
        REQUIRE(outcome.status == 0);
        return outcome.out;
    }

    [[nodiscard]] Json json(const std::string& command) const { return Json::parse(output(command + " -o -")); }
};

const std::string hz_sweep =
    "ttlsim sweep cliff.json --vary server.hz=10,100 --vary keys.old.ttl.jitter=0..20s:10s --seeds 2";

TEST_CASE("every study writes the same bytes at any number of jobs") {
    const Folder folder;
    const std::string command =
        GENERATE(as<std::string>{}, hz_sweep, "ttlsim advise overlap.json",
                 "ttlsim solve overlap.json --min server.maxmemory --between 1m,50m --until 'refused_writes == 0'");
    CHECK(folder.output(command + " --jobs 1 -o a.json --plot a.html") ==
          folder.output(command + " --jobs 5 -o b.json --plot b.html"));
    CHECK(folder.output("cmp a.json b.json && cmp a.html b.html").empty());
}

TEST_CASE("a run of a sweep is the run that its settings give") {
    const Folder folder;
    const Json runs = folder.json(hz_sweep)["runs"];
    const Json single = folder.json("ttlsim run cliff.json --set server.hz=100 --set keys.old.ttl.jitter=10s --seed 2");
    REQUIRE(runs.size() == 12);
    CHECK(runs[9]["vary"] == Json{{"server.hz", 100}, {"keys.old.ttl.jitter", "10s"}});
    CHECK(runs[9]["seed"] == 2);
    CHECK(runs[9]["summary"] == single["summary"]);
    CHECK(runs[9]["series"] == single["series"]);
    CHECK_FALSE(folder.json(hz_sweep + " --no-series")["runs"][0].contains("series"));
}

TEST_CASE("a sweep of samples without series has no errors of series, and can be plotted") {
    const Folder folder;
    REQUIRE(folder.run("ttlsim sweep cliff.json --one-in 4 --vary server.hz=10,20 --no-series -o s.json --plot x.svg")
                .status == 0);
    CHECK_FALSE(Json::parse(folder.read("s.json"))["runs"][0].contains("series_errors"));
    CHECK(folder.run("ttlsim plot s.json -o s.svg").status == 0);
}

TEST_CASE("the table has ratios to its first row, and the CSV a line a run") {
    const Folder folder;
    const std::string table =
        folder.output("ttlsim sweep cliff.json --vary keys.old.count=1k,3k --figures peak_dead_keys -o t.csv");
    CHECK_THAT(table, ContainsSubstring("3.00k (3.00x)"));
    CHECK(folder.output("cut -d, -f1,2 t.csv") == "keys.old.count,seed\n1k,1\n3k,1\n");
}

TEST_CASE("shards in any order plot as the whole sweep does") {
    const Folder folder;
    CHECK(folder.output("for k in 1 2 3 4 5; do " + hz_sweep + " --shard $k/5 -o $k.json >/dev/null; done").empty());
    CHECK_FALSE(folder.output(hz_sweep + " --plot whole.svg").empty());
    CHECK(folder.output("ttlsim plot 4.json 1.json 5.json 3.json 2.json -o -") == folder.read("whole.svg"));

    CHECK_THAT(folder.run("ttlsim plot 1.json 2.json -o part.svg").err, ContainsSubstring("lack 6 of"));
    CHECK_THAT(folder.run("ttlsim plot 1.json 1.json -o x.svg").err, ContainsSubstring("this run too"));
    CHECK_FALSE(folder.output(hz_sweep + " --seed 9 --shard 2/5 -o other.json").empty());
    CHECK_THAT(folder.run("ttlsim plot 1.json other.json -o x.svg").err, ContainsSubstring("another sweep"));
}

TEST_CASE("plot overlays results, seeds, and a real run with its model") {
    const Folder folder;
    const Json model = folder.json("ttlsim run cliff.json");
    const Json real{{"summary", {{"drain_s", nullptr}}}, {"series", {{"t_s", {0, 1}}, {"dbsize", {5, 0}}}}};
    folder.write("one.json", model.dump());
    folder.write("seeds.json", folder.json("ttlsim run cliff.json --seeds 2").dump());
    folder.write("both.json", Json{{"real", real}, {"model", model}}.dump());
    const std::string svg = folder.output("ttlsim plot one.json seeds.json both.json -o -");
    for (const char* label : {">one<", ">seeds, seed 2<", ">both, real<", ">both, model<"})
        CHECK_THAT(svg, ContainsSubstring(label));
}

TEST_CASE("solve writes its value, or null with exit status 1") {
    const Folder folder;
    const std::string solve = "ttlsim solve cliff.json --max keys.old.count --between 1,300 --until ";
    const Json found = folder.json(solve + "'peak_dead_keys <= 37'");
    CHECK(found["value"] == 37);
    CHECK(found["set"] == "keys.old.count=37");

    const Outcome none = folder.run(solve + "'peak_dead_keys > 999' -o none.json --plot none.svg");
    CHECK(none.status == 1);
    CHECK_THAT(none.out, ContainsSubstring("No value"));
    CHECK(Json::parse(folder.read("none.json"))["value"].is_null());
}

TEST_CASE("the settings of each remedy reproduce its row") {
    const Folder folder;
    const Json remedies = folder.json("ttlsim advise overlap.json --seed 4")["remedies"];
    const std::string text = folder.output("ttlsim advise overlap.json --seed 4");
    CHECK(remedies.size() >= 10);
    for (const Json& remedy : remedies) {
        std::string options;
        for (const Json& setting : remedy["set"]) options += " --set " + shell_word(setting.get<std::string>());
        CHECK_THAT(text, ContainsSubstring(options + "\n"));
        CHECK(folder.json("ttlsim run overlap.json --seed 4" + options)["summary"] == remedy["summary"]);
    }
}

TEST_CASE("a healthy scenario is told so") {
    CHECK_THAT(Folder().output("ttlsim advise cliff.json --set keys.old.count=10"), ContainsSubstring("is healthy"));
}

TEST_CASE("names and descriptions stay text") {
    const Folder folder;
    const std::string command = "ttlsim sweep cliff.json --vary $'description==1+1,<i>\\e[2J' -o t.csv --plot ";
    const std::string terminal = folder.output(command + "t.svg && " + command + "t.html");
    CHECK(terminal.find('\x1b') == std::string::npos);
    CHECK_THAT(folder.read("t.csv"), ContainsSubstring("\n'=1+1,"));
    for (const char* file : {"t.svg", "t.html"}) {
        CHECK(folder.read(file).find("<i>") == std::string::npos);
        CHECK_THAT(folder.read(file), ContainsSubstring("&lt;i&gt;\\x1b"));
    }
}

TEST_CASE("bad usage exits with 2, names the cause and writes nothing") {
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"sweep cliff.json -o out.json", "needs --vary"},
        {"sweep cliff.json --vary server.hz=1..500 --vary keys.old.count=1..500 -o out.json", "limit"},
        {"sweep cliff.json --vary server.hz=1 --vary server.hz=2", "varied twice"},
        {"sweep cliff.json --vary server.hz=1 --shard 0/2", "from 1 to 2"},
        {"sweep cliff.json --vary server.hz=1 --figures drain", "drain_s"},
        {"sweep cliff.json --vary server.hz=1 --plot out.png", ".svg"},
        {"solve cliff.json --min server.hz --max server.hz", "one of"},
        {"solve cliff.json --min server.hz --between 1 --until 'drain_s < 1'", "LOW,HIGH"},
        {"plot cliff.json -o out.svg", "not a result"},
        {"plot cliff.json", "needs -o"},
    }));
    const Folder folder;
    const Outcome outcome = folder.run("ttlsim " + arguments);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring(cause));
    CHECK(folder.files().size() == 2);
}

}  // namespace
}  // namespace ttlsim
