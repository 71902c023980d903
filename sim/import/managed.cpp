#include "import/managed.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "io/text.hpp"

namespace ttlsim {

const Service* recognise_service(const Conf& conf, const Info* info) {
    struct Sign {
        std::string_view service;
        std::string_view host;  ///< a part of its name
        std::string_view os;    ///< as INFO gives it
    };
    constexpr auto signs = std::to_array<Sign>({
        {"memorydb", ".memorydb.", "Amazon MemoryDB"},
        {"elasticache", ".cache.amazonaws.com:", "Amazon ElastiCache"},
        {"azure", ".redis.cache.windows.net:", ""},
        {"digitalocean", ".db.ondigitalocean.com:", ""},
    });
    const bool has_reserves =
        (info != nullptr && info->text("maxmemory_reservation")) ||
        std::ranges::find_first_of(conf.directives, reserve_directives, {}, &Directive::name) != conf.directives.end();
    for (const Sign& sign : signs) {
        if ((sign.service == "azure" && has_reserves) ||
            (info != nullptr && (info->source.find(sign.host) != std::string::npos || info->text("os") == sign.os)))
            return &*std::ranges::find(services(), sign.service, &Service::name);
    }
    return nullptr;
}

void take_reserves(const Conf& conf, const Info* info, Settings& settings, Assumptions& assumptions) {
    constexpr auto fields =
        std::to_array<std::string_view>({"maxmemory_reservation", "maxfragmentationmemory_reservation"});
    double reserved = 0;
    for (std::size_t at = 0; at < fields.size(); ++at) {
        double configured = 0;
        for (const Directive& directive : conf.directives) {
            if (directive.name == reserve_directives.at(at))
                configured = to_number<std::uint32_t>(directive.value).value_or(0) * 1e6;
        }
        reserved += info != nullptr ? info->number(fields.at(at)).value_or(configured) : configured;
    }
    if (reserved == 0 || reserved >= static_cast<double>(settings.maxmemory)) return;
    settings.maxmemory -= std::llround(reserved);
    assumptions.push_back(fmt::format("Azure's reserves take {} of maxmemory, which leaves {}.",
                                      humanize(reserved, Unit::bytes),
                                      humanize(static_cast<double>(settings.maxmemory), Unit::bytes)));
}

std::optional<ServicePlan> plan_of(const Service& service, const Settings& settings, Assumptions& assumptions) {
    constexpr Bytes largest_node = Bytes{1} << 42;
    if (settings.maxmemory < 1 << 20 || settings.maxmemory > largest_node) {
        assumptions.push_back(fmt::format(
            "The server is on {}, but no maxmemory tells its node type; server.service names one.", service.title));
        return std::nullopt;
    }
    const ServicePlan plan = plan_with_maxmemory(service, settings.maxmemory);
    assumptions.push_back(
        fmt::format("The server is on {}, and its maxmemory is that of {}.", service.title, plan.name()));
    return plan;
}

}  // namespace ttlsim
