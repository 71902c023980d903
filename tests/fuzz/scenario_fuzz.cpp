// The input is a scenario, and then one --set after each NUL. What the reader takes, it must take again once written.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "run/gate/condition.hpp"
#include "scenario/document.hpp"
#include "scenario/warnings.hpp"
#include "scenario/writer.hpp"

using namespace ttlsim;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string_view input(reinterpret_cast<const char*>(data), size);
    // A machine profile may name a file; with no slash in the input, it names none that exists.
    if (input.find('/') != std::string_view::npos || input.find("\\u002") != std::string_view::npos) return 0;

    Scenario scenario;
    try {
        Document document(parse_json(input.substr(0, input.find('\0')), "input"), "input", "no-such-folder");
        while (input.find('\0') != std::string_view::npos) {
            input.remove_prefix(input.find('\0') + 1);
            document.set(input.substr(0, input.find('\0')));
        }
        scenario = document.read();
        check_expectations(scenario);
        scenario_warnings(scenario);
    } catch (const InputError&) {
        return 0;
    }
    const Json written = scenario_json(scenario);
    for (const Defaults defaults : {Defaults::filled_in, Defaults::left_out}) {
        const Document again(parse_json(format_json(scenario_json(scenario, defaults)), "written"), "written");
        invariant(scenario_json(again.read()) == written, "a written scenario reads back the same");
    }
    return 0;
}
