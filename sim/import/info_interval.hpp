#pragma once

#include <fmt/format.h>

#include "core/error.hpp"
#include "import/info.hpp"

namespace ttlsim {

/// What a server did between two INFO dumps. Throws InputError unless they are from one run of it, in order.
struct InfoInterval {
    InfoInterval(const Info& earlier, const Info& later) : before(earlier), after(later) {
        if (before.text("run_id") && after.text("run_id") && before.text("run_id") != after.text("run_id"))
            refuse("run_id differs, so they are from two servers, or across a restart");
    }

    /// None if a dump lacks the counter.
    [[nodiscard]] std::optional<double> rise(std::string_view counter) const {
        if (!before.text(counter) || !after.text(counter)) return std::nullopt;
        const double amount = *after.number(counter) - *before.number(counter);
        if (amount < 0) refuse(fmt::format("{} has fallen: wrong order, a restart or CONFIG RESETSTAT?", counter));
        return amount;
    }

    [[noreturn]] void refuse(std::string_view reason) const {
        throw InputError(fmt::format("{} and {}: {}", before.source, after.source, reason));
    }

    const Info& before;
    const Info& after;
};

}  // namespace ttlsim
