#include "import/traffic/capture.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "import/thresholds.hpp"
#include "io/line_reader.hpp"
#include "scenario/limits.hpp"

namespace ttlsim {

void Capture::add(std::string_view text) {
    if (format_) return record(text);
    const std::optional<Duration> time = monitor_time(text);
    if (!time) return;
    if (first_line_.empty() || *time - origin_ > longest_trace) {
        first_line_ = text;
        origin_ = latest_ = *time;
        return;
    }
    format_ = detect_monitor(first_line_, true);
    record(first_line_);
    record(text);
}

void Capture::record(std::string_view text) {
    TraceLine line;
    if (!format_->parse(text, line)) return;
    // Clocks are set back, and the nodes of a cluster differ a little.
    latest_ = std::max(latest_, line.time);
    if (is_full()) return;
    ++commands_;
    if (line.command == nullptr) {
        // Whatever a client sends as a command's name shows here, a mistyped password included.
        constexpr std::size_t longest_name = 23;
        constexpr std::size_t most_names = 100;
        const bool is_name = line.unmodelled.size() <= longest_name && unmodelled_.size() < most_names &&
                             std::ranges::all_of(line.unmodelled, [](unsigned char byte) {
                                 return std::isalpha(byte) != 0 || byte == '.';
                             });
        ++unmodelled_[is_name ? lower_case(line.unmodelled) : "others"];
        return;
    }
    for (const CommandForm::Sighting& sighting : CommandForm::sightings_in(line)) {
        const std::optional<std::uint32_t> form = form_of(sighting, line.db);
        if (!form) continue;
        const double ttl_ms = static_cast<double>(sighting.ttl.time.count()) -
                              (sighting.ttl.effect == TtlEffect::at ? static_cast<double>(sighting.now.count()) : 0);
        events_.push_back(
            {.key = hash_text(sighting.key, line.db),
             .ticks = static_cast<std::uint32_t>(std::max(to_seconds(line.time - origin_), 0.0) * ticks_per_second),
             .form = *form,
             .client = line.client == "lua" ? 0 : static_cast<std::uint32_t>(hash_text(line.client, 0)) | 1U,
             .name = forms_[*form].commands.add(sighting),
             .ttl_s = static_cast<float>(std::clamp(ttl_ms / 1000, 0.0, to_seconds(limits::ttl) / 4)),
             .key_bytes = static_cast<std::uint32_t>(sighting.key.size())});
    }
}

/// Common kinds turn up early, so when room runs short it is the rare ones that lose their words.
std::optional<std::uint32_t> Capture::form_of(const CommandForm::Sighting& sighting, DbIndex db) {
    constexpr std::size_t room_for_long_kinds = 3000;
    constexpr std::size_t room_for_kinds = 4000;
    constexpr std::size_t room = 8000;
    const std::string signature = sighting.signature();
    for (std::string_view kind = kind_of_(sighting.key);; kind = broader_kind(kind)) {
        const std::string id = fmt::format("{} {} {}", kind, db, signature);
        if (const auto found = form_ids_.find(id); found != form_ids_.end()) return found->second;
        if (forms_.size() < (kind.empty() ? room : broader_kind(kind).empty() ? room_for_kinds : room_for_long_kinds)) {
            forms_.push_back({std::string(kind), db, signature, CommandForm(sighting)});
            return form_ids_[id] = static_cast<std::uint32_t>(forms_.size() - 1);
        }
        if (kind.empty()) return std::nullopt;
    }
}

void Capture::read(const std::filesystem::path& path) {
    if (is_full()) return;
    if (format_) earlier_spans_.push_back(latest_ - origin_);
    format_.reset();
    first_line_.clear();
    origin_ = latest_ = {};
    // A prompt, a title or a cut-off last line is harmless; more is another format, or damage.
    constexpr std::uint64_t most_stray_lines = 10;
    constexpr std::uint64_t longest_preamble = 100;
    constexpr double stray_rarity = 100;  // one line in so many may stray, beyond those few
    std::uint64_t stray = 0;
    LineReader reader(path);
    for (std::string_view line; !is_full() && reader.next(line);) {
        try {
            add(line);
            if (first_line_.empty() && ++stray > longest_preamble) break;
        } catch (const InputError& error) {
            ++stray_lines_;
            if (++stray > most_stray_lines && stray_rarity * static_cast<double>(stray) > commands_)
                reader.fail(error.what());
        }
    }
    if (first_line_.empty()) {
        throw InputError(fmt::format(
            R"({}: is not MONITOR output, which has lines such as 1700000000.123456 [0 10.0.0.1:5000] "get" "k")",
            reader.name()));
    }
    if (latest_ - origin_ < std::chrono::seconds{1} && (!is_full() || earlier_spans_.empty()))
        throw InputError(
            fmt::format("{}: covers less than a second, which gives no rates; capture a minute or so", reader.name()));
}

void Capture::finish() {
    std::ranges::stable_sort(events_, {}, [](const Event& event) { return std::pair(event.key, event.ticks); });
}

double Capture::seconds() const {
    const Duration all = std::accumulate(earlier_spans_.begin(), earlier_spans_.end(), latest_ - origin_);
    return to_seconds(std::min<Duration>(all / (std::ssize(earlier_spans_) + 1), std::chrono::hours{24}));
}

void Capture::tally(KindTallies& tallies) const {
    std::vector<KindTally> by_form(forms_.size());
    for (std::size_t at = 0; at < events_.size(); ++at)
        by_form[events_[at].form] +=
            {.commands = 1, .named_keys = at == 0 || events_[at - 1].key != events_[at].key ? 1.0 : 0.0};
    for (std::size_t form = 0; form < forms_.size(); ++form) tallies[forms_[form].kind] += by_form[form];
}

std::vector<std::string> Capture::assumptions() const {
    std::vector<std::string> notes{fmt::format("Traffic stays as it was in the capture: {} commands in {}{}.",
                                               humanize(commands_, Unit::count), humanize(seconds(), Unit::seconds),
                                               is_full() ? ", which is all that a fit takes" : "")};
    std::vector<std::string> left_out;
    for (const auto& [name, count] : unmodelled_) {
        if (count >= fewest_for_a_rate) left_out.push_back(fmt::format("{} {:.0f}", name, count));
    }
    if (!left_out.empty())
        notes.push_back(fmt::format("Commands that the model lacks change no key: {}.", fmt::join(left_out, ", ")));
    if (stray_lines_ > 0)
        notes.push_back(fmt::format("Lines of the capture that are no commands are left out: {}.", stray_lines_));
    return notes;
}

}  // namespace ttlsim
