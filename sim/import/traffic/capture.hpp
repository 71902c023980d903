#pragma once

#include <filesystem>
#include <memory>
#include <unordered_map>

#include "import/census/key_kind.hpp"
#include "import/traffic/command_form.hpp"

namespace ttlsim {

/// What MONITOR showed, without a value or a name: for each command on a key, its time, its form and hashes.
class Capture {
public:
    /// Its memory is bounded by this.
    static constexpr std::size_t most_events = 6'000'000;

    struct Event {
        std::uint64_t key = 0;
        std::uint32_t ticks = 0;  ///< since the start
        std::uint32_t form = 0;
        std::uint32_t client = 0;  ///< 0 in a script
        std::uint32_t name = 0;
        float ttl_s = 0;
        std::uint32_t key_bytes = 0;

        [[nodiscard]] double seconds() const { return ticks / ticks_per_second; }
    };

    struct Form {
        std::string kind;
        DbIndex db;
        std::string signature;
        CommandForm commands;
    };

    /// Takes a line as MONITOR prints it. Once the capture has started, throws InputError, which quotes nothing, for
    /// one that is not.
    void add(std::string_view text);
    /// Adds the capture of another shard, as if it began when the first did. Throws InputError.
    void read(const std::filesystem::path& path);
    /// Puts the events in order of key, and then of time.
    void finish();

    [[nodiscard]] bool is_full() const {
        return events_.size() >= most_events || latest_ - origin_ > std::chrono::hours{24};
    }
    [[nodiscard]] double seconds() const;
    [[nodiscard]] double commands() const { return commands_; }
    [[nodiscard]] const std::vector<Event>& events() const { return events_; }
    [[nodiscard]] const std::vector<Form>& forms() const { return forms_; }

    /// After finish().
    void tally(KindTallies& tallies) const;
    [[nodiscard]] std::vector<std::string> assumptions() const;

private:
    static constexpr double ticks_per_second = 10'000;

    void record(std::string_view text);
    std::optional<std::uint32_t> form_of(const CommandForm::Sighting& sighting, DbIndex db);

    std::string first_line_;               ///< waits for a second, which shows that its time is whole
    std::unique_ptr<TraceFormat> format_;  ///< null until then
    KindReader kind_of_;
    std::vector<Event> events_;
    std::vector<Form> forms_;
    std::unordered_map<std::string, std::uint32_t> form_ids_;
    std::map<std::string, double> unmodelled_;
    Duration origin_{};
    Duration latest_{};
    std::vector<Duration> earlier_spans_;  ///< of the other files
    double commands_ = 0;
    std::uint64_t stray_lines_ = 0;
};

}  // namespace ttlsim
