#include "fuzz_input.hpp"
#include "run/history.hpp"

/// What the reader accepts can be compared with a run, and followed as a rate that can be written and read again.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace ttlsim;
    const std::filesystem::path file = fuzz::as_file(data, size);
    Scenario follower;
    try {
        Result run;
        run.series = {.t_s = {0, 100}, .dbsize = {1, 2}, .used_memory = {1, 2}, .keyspace_hits = {0, 9}};
        static_cast<void>(compare_with_history(run, read_metrics(file)));
        const Json client{{"command", "ping"}, {"rate", {{"file", file.string()}}}};
        follower = Document({{"duration", 1}, {"clients", {{"c", client}}}}, "follower").read();
    } catch (const InputError&) {
        return 0;
    }
    static_cast<void>(Document(scenario_json(follower), "written").read());
    return 0;
}
