#include "workload/round.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "io/word_splitter.hpp"

namespace ttlsim {
namespace {

constexpr std::string_view key_placeholder = "{key}";

const Command& command_to_send(std::string_view name, Dialect dialect) {
    const Command* command = find_command(name);
    if (command == nullptr) {
        std::vector<std::string_view> names;
        for (const Command& known : command_table()) names.push_back(known.name);
        const std::optional<std::string_view> nearest = nearest_name(lower_case(name), names);
        throw InputError(
            fmt::format("{} is not a command that ttlsim models; {}", excerpt(name),
                        nearest ? fmt::format("did you mean \"{}\"?", *nearest) : "the manual lists them"));
    }
    if (!dialect.has(command->since)) throw InputError(fmt::format("this version of the server has no {}", name));
    if (command->name == "select") throw InputError("a round stays in one database: its group's \"db\"");
    if (command->name == "discard") throw InputError("a discarded transaction does nothing; leave it out");
    return *command;
}

/// Whether it keeps a collection to some number of elements.
bool is_cap(const Round::Step& step) {
    const Op op = step.action.op;
    if ((op != Op::keep && op != Op::cut) || step.detail.by_score) return false;
    // Ranks that count from both ends take in more of a longer collection.
    const bool is_from_both_ends = step.detail.atoms.front().number() >= 0 && step.detail.atoms.back().number() < 0;
    return is_from_both_ends == (op == Op::cut);
}

double cap_of(const Round::Step& cap) {
    const auto size = [](Atom rank) { return std::abs(rank.number()); };
    return size(std::ranges::max(cap.detail.atoms, {}, size)) + 1;
}

/// How many different elements it can add to one key.
double elements_added_by(const Round::Step& step) {
    const Action& action = step.action;
    if (action.op == Op::put) {
        const Atom name = step.detail.atoms[0];
        return name.is_drawn() ? name.number() : name.is_literal() ? 1 : HUGE_VAL;
    }
    const bool appends = action.op == Op::extend && step.detail.increments;
    return appends || action.op == Op::push || action.op == Op::insert ? HUGE_VAL : 1;
}

std::optional<Millis> window_of(const Round::Step& step) {
    if (!step.detail.by_score || !traits_of(step.action.op).writes) return std::nullopt;
    const Atom edge = step.detail.atoms[step.action.op == Op::cut ? 1 : 0];
    return edge.kind == Atom::Kind::now && edge.id < 0 ? std::optional(Millis{-edge.id}) : std::nullopt;
}

/// How far ahead of the clock its score or its id is; none if that does not follow the clock.
std::optional<Millis> lead_of(const Round::Step& step) {
    if (step.action.op != Op::put) return Millis{};
    const Atom score = step.detail.atoms[1];
    return score.kind == Atom::Kind::now ? std::optional(Millis{score.id}) : std::nullopt;
}

bool sets_key_deadline(const Action& action) {
    return sets_deadline(action.ttl.effect) && !traits_of(action.op).on_fields;
}

bool renews_key(const Action& action) {
    return sets_key_deadline(action) && !action.only_if.nx && !action.only_if.lt;
}

/// Where each element stands for several, caps are lower and members have fewer names.
void fit_to(Round::Step& step, const Thinning& keys) {
    TtlChange& ttl = step.action.ttl;
    if (ttl.effect == TtlEffect::after && ttl.time > Millis{} && !traits_of(step.action.op).on_fields)
        ttl.time = std::max(ttl.time, keys.least_ttl);
    if (keys.weight.elements == 1) return;
    const auto shrunk = [&](std::int64_t count) {
        return std::max<std::int64_t>(1, std::llround(static_cast<double>(count) / keys.weight.elements));
    };
    for (Atom& atom : step.detail.atoms) {
        const bool is_name = step.action.op != Op::put || (&atom - step.detail.atoms.data()) % 2 == 0;
        if (is_name && atom.is_drawn()) atom.id = shrunk(atom.id);
        if (is_cap(step) && atom.is_integer() && std::abs(atom.number()) > 1)
            atom.id = atom.id > 0 ? shrunk(atom.id) : -1 - shrunk(-1 - atom.id);
    }
}

}  // namespace

Round::Round(const std::vector<std::string>& lines, const GroupSpec* group, Dialect dialect) {
    const GroupSpec unknown;
    const GroupSpec& keys = group != nullptr ? *group : unknown;
    Placeholders placeholders(keys.name, keys.key_bytes.value_or(std::ssize(keys.prefix)), !keys.key_bytes);
    Call call{.dialect = dialect, .unix_time = unix_run_start, .placeholders = &placeholders};
    WordSplitter splitter;
    for (std::size_t line = 0; line < lines.size(); ++line) {
        try {
            if (lines[line].find('\n') != std::string::npos)
                throw InputError("holds a line break; give each command a string of its own");
            if (!splitter.split(lines[line])) throw InputError("has unbalanced quotes");
            if (splitter.words().empty()) throw InputError("is empty");
            std::vector<std::string_view> words;
            for (const std::string_view word : splitter.words()) words.emplace_back(words_.emplace_back(word));
            add(line, words, call);
        } catch (const ErrorReply& error) {
            throw Mistake(line, fmt::format("the server would answer: {}", error.what()));
        } catch (const InputError& error) {
            throw Mistake(line, error.what());
        }
    }
    if (in_transaction_) throw Mistake(lines.size() - 1, "ends the round inside MULTI; add \"EXEC\"");
    for (Step& step : steps_) fit_to(step, step.names_picked_key ? keys.picked_keys : keys.fixed_keys);
}

void Round::add(std::size_t line, Words words, Call& call) {
    const Command& command = command_to_send(words[0], call.dialect);
    command.parse(words.subspan(1), call);
    if (call.actions.empty()) throw InputError("changes the server and not its keys; use the scenario's \"changes\"");
    const Op op = call.actions.front().op;
    if (op == Op::script || (op == Op::multi && command.name != "multi")) {
        throw InputError("ttlsim cannot run a script; write the commands that it runs, between \"MULTI\" and \"EXEC\"");
    }
    if (op == Op::scan) throw InputError("SCAN needs the last reply; use \"command\": \"scan\"");
    if ((op == Op::multi && in_transaction_) || (command.name == "exec" && !in_transaction_)) {
        throw InputError(in_transaction_ ? "MULTI cannot be nested" : "EXEC has no MULTI before it");
    }
    if (in_transaction_) call.actions.front().link = Link::nested;
    in_transaction_ = op == Op::multi || (in_transaction_ && command.name != "exec");
    call.details.front().spelling = call.spelling(words[0]);

    for (std::size_t at = 0; at < call.actions.size(); ++at) {
        Step& step = steps_.emplace_back(Step{call.actions[at], std::move(call.details[at]), line});
        Action& action = step.action;
        if (!has_key(action.op)) continue;
        if (Placeholders::varies(action.key)) {
            throw InputError(
                "a key's name can hold {key} and no other placeholder; give other keys a group of their own");
        }
        step.names_picked_key = action.key.find(key_placeholder) != std::string_view::npos;
        if (step.names_picked_key) action.key_bytes -= std::ssize(key_placeholder);
        step.takes_groups_value = action.op == Op::set && action.value == "{value}";
    }
}

bool Round::has(std::initializer_list<Op> ops) const {
    return std::ranges::any_of(steps_, [&](const Step& step) { return std::ranges::count(ops, step.action.op) != 0; });
}

Verb Round::verb() const {
    const auto any = [&](auto test) {
        return std::ranges::any_of(steps_,
                                   [&](const Step& step) { return has_key(step.action.op) && test(step.action); });
    };
    if (any([](const Action& action) { return makes_key(action.op) && !action.only_if.xx; })) return Verb::set;
    if (any([](const Action& action) { return action.ttl.effect != TtlEffect::keep; })) return Verb::expire;
    if (any([](const Action& action) { return traits_of(action.op).writes; })) return Verb::del;
    return any([](const Action&) { return true; }) ? Verb::get : Verb::ping;
}

bool Round::has(Names names) const {
    return std::ranges::count(steps_, names, &Step::names) != 0;
}

bool Round::renews_ttl(Names names) const {
    return std::ranges::any_of(steps_, [&](const Step& step) {
        const bool is_on_it = names == Names::picked_key ? step.is_on_picked_key() : step.names() == names;
        return is_on_it && renews_key(step.action);
    });
}

TtlRule Round::stated_ttl() const {
    TtlRule rule;
    for (const Step& step : steps_) {
        const TtlChange& ttl = step.action.ttl;
        if (ttl.effect != TtlEffect::after || ttl.time <= Millis{}) continue;
        if (rule.empty() || (step.is_on_picked_key() && !traits_of(step.action.op).on_fields))
            rule = {{TtlChoice::Kind::after, ttl.time}};
    }
    return rule;
}

Round::Growth Round::growth(Names names) const {
    constexpr double overhead_bytes = 20;
    Growth growth;
    for (const Step& step : steps_) {
        if (step.names() != names) continue;
        const Op op = step.action.op;
        const auto& atoms = step.detail.atoms;
        if (op == Op::pop) growth.elements -= atoms[0].typical().number();
        if (op == Op::drop) growth.elements -= 1;
        if (op == Op::put || op == Op::push || op == Op::extend) {
            growth.elements += 1;
            growth.element_bytes = std::max(growth.element_bytes, step.detail.wire_bytes + overhead_bytes);
            if (op == Op::put && std::isfinite(elements_added_by(step))) growth.most_elements = elements_added_by(step);
        }
        if (is_cap(step)) growth.most_elements = cap_of(step);
    }
    return growth;
}

std::vector<Round::MadeKey> Round::made_keys() const {
    std::vector<MadeKey> keys;
    for (const Step& maker : steps_) {
        if (!traits_of(maker.action.op).grows && maker.action.op != Op::attach) continue;
        MadeKey& key = keys.emplace_back(MadeKey{.names = maker.names(), .most_elements = elements_added_by(maker)});
        for (const Step& step : steps_) {
            if (step.action.key != maker.action.key) continue;
            const bool clears_ttl = step.action.ttl.effect == TtlEffect::clear && !traits_of(step.action.op).on_fields;
            key.gets_ttl = sets_key_deadline(step.action) || (key.gets_ttl && !clears_ttl);
            key.is_renewed |= renews_key(step.action);
            if (step.action.ttl.effect == TtlEffect::after)
                key.stated_life = std::max(key.stated_life, step.action.ttl.time);
            if (is_cap(step)) key.most_elements = std::min(key.most_elements, cap_of(step));
            if (const std::optional<Millis> window = window_of(step), lead = lead_of(maker); window && lead) {
                key.stated_life = std::max(key.stated_life, *window + *lead);
                key.most_elements = 1;
            }
        }
    }
    return keys;
}

bool Round::draws_ttls() const {
    return std::ranges::any_of(steps_, [](const Step& step) { return step.action.ttl.is_drawn(); });
}

std::optional<Millis> Round::window() const {
    for (const Step& step : steps_) {
        if (const std::optional<Millis> window = window_of(step)) return window;
    }
    return std::nullopt;
}

bool asks_for_forks(const ClientSpec& client) {
    return client.enabled && Round(client.send, nullptr).has({Op::bgsave, Op::rewrite_aof});
}

void set_send(ClientSpec& client, std::vector<std::string> lines, Dialect dialect) {
    const Round round(lines, nullptr, dialect);
    client.commands = {{round.verb()}};
    client.sends_drawn_ttl = round.draws_ttls();
    client.sent_ttl = round.stated_ttl();
    client.send = std::move(lines);
}

WrittenNames::WrittenNames(const GroupSpec& group, std::size_t index, const std::vector<ClientSpec>& clients) {
    for (const ClientSpec& client : clients) {
        if (client.group != index) continue;
        const Round round(client.send, &group);
        for (const Round::Step& step : round.steps()) {
            if (step.action.op != Op::put || !step.is_on_picked_key()) continue;
            const std::vector<std::string>& words = step.detail.spelling.words;
            for (std::size_t at = 0; at < step.detail.atoms.size(); at += 2) {
                const Atom name = step.detail.atoms[at];
                if (name.is_drawn()) drawn = name;
                const auto word =
                    std::ranges::find(words, name.id, [](const std::string& one) { return Atom::of(one).id; });
                if (name.is_literal() && word != words.end() && std::ranges::count(spelt_out, *word) == 0)
                    spelt_out.push_back(*word);
            }
        }
    }
}

}  // namespace ttlsim
