#include "workload/steady_traffic.hpp"

#include <cmath>
#include <map>
#include <utility>

#include <boost/math/tools/roots.hpp>

#include "command/preload.hpp"
#include "workload/round.hpp"

namespace ttlsim {
namespace {

/// What a client sends in a second, if it was sending before the run began.
double rate_before_the_run(const ClientSpec& client) {
    const bool steady = client.start == run_start && client.stop == never && !client.limit;
    if (!steady || !client.rate || client.pick.kind == Pick::Kind::sequential) return 0;
    const auto* ramp = std::get_if<RampRate>(&*client.rate);
    return ramp != nullptr ? ramp->from : lasting_rate(*client.rate);
}

/// The parts of a client's commands that read, write and renew.
KeyRates mix_of(const ClientSpec& client, const GroupSpec& group) {
    double all = 0;
    KeyRates mix;
    for (const auto& [verb, weight] : client.commands) {
        all += weight;
        if (verb != Verb::del) (verb == Verb::get ? mix.reads : mix.writes) += weight;
    }
    mix.renewals = client.ttl.empty() ? mix.writes : 0;
    if (!client.send.empty()) mix.renewals = Round(client.send, &group).renews_ttl() ? all : 0;
    return {mix.reads / all, mix.writes / all, mix.renewals / all};
}

}  // namespace

SteadyTraffic::SteadyTraffic(const GroupSpec& group, std::span<const ClientSpec* const> clients) {
    if (!group.count) return;
    const bool skewed =
        std::ranges::any_of(clients, [](const ClientSpec* client) { return client->pick.kind == Pick::Kind::zipf; });
    bands_ = skewed ? rank_bands(*group.count) : std::vector{RankBand{0, *group.count, 0, *group.count}};
    if (!group.preloaded || group.age != GroupSpec::Age::steady) return;
    std::map<double, KeyRates> by_exponent;
    for (const ClientSpec* client : clients) {
        const double rate = rate_before_the_run(*client);
        if (rate > 0)
            by_exponent[client->pick.kind == Pick::Kind::zipf ? client->pick.exponent : 0].add(mix_of(*client, group),
                                                                                               rate);
    }
    for (const auto& [exponent, sent] : by_exponent) add(sent, exponent, group.stands_for);
    if (skewed && exists() && group.keys_at_start() < *group.count)
        put_first(group.keys_at_start(), mean_life_s(group.ttl, to_seconds(PreloadedKey::oldest)));
}

/// `sent` is what all the clients with this exponent send in a second; 0 stands for uniform picks.
void SteadyTraffic::add(KeyRates sent, double exponent, double stands_for) {
    const std::vector<double> chances = zipf_chances(bands_, exponent, exponent == 0 ? 1 : stands_for);
    rates_.resize(bands_.size());
    for (std::size_t band = 0; band < bands_.size(); ++band) {
        rates_[band].add(sent, chances[band] / static_cast<double>(bands_[band].keys));
    }
}

/// A key comes when it is asked for, and stays until its TTL ends or nothing has asked for it for some time, as LRU has
/// it (Che, Tung and Wang, 2002). This finds the time that makes them `present` in number, and parts each band in two.
void SteadyTraffic::put_first(std::uint64_t present, double ttl_s) {
    const auto held = [&](std::size_t band, double log_time) {
        const auto [reads, writes, renewals] = rates_[band];
        const double time_s = std::exp(log_time);
        const double lasts_s = renewals > 0 ? std::expm1(renewals * ttl_s) / renewals : ttl_s;
        // How many times as long it stays as it is away. More keys than their TTL allows must have had a longer one.
        const double stay =
            std::min((reads + writes) * std::max(lasts_s, time_s), std::expm1((reads + writes) * time_s));
        return static_cast<double>(bands_[band].keys) * (1 - 1 / (1 + stay));
    };
    const auto surplus = [&](double log_time) {
        double keys = 0;
        for (std::size_t band = 0; band < bands_.size(); ++band) keys += held(band, log_time);
        return keys - static_cast<double>(present);
    };
    constexpr double widest = 500;
    if (surplus(widest) <= 0) return;
    const double log_time = boost::math::tools::bisect(surplus, -widest, widest, [](double low, double high) {
                                return high - low < 1e-9;
                            }).second;

    std::vector<RankBand> bands;
    std::vector<KeyRates> rates;
    for (const bool is_present : {true, false}) {
        double sum = 0;
        for (std::size_t band = 0; band < bands_.size(); ++band) {
            const double before = std::exchange(sum, sum + held(band, log_time));
            RankBand part = bands_[band];
            const auto keys = std::min(part.keys, static_cast<std::uint64_t>(std::round(sum) - std::round(before)));
            part.keys = is_present ? keys : part.keys - keys;
            part.first_index = bands.empty() ? 0 : bands.back().first_index + bands.back().keys;
            if (part.keys == 0) continue;
            bands.push_back(part);
            rates.push_back(rates_[band]);
        }
    }
    bands_ = std::move(bands);
    rates_ = std::move(rates);
}

}  // namespace ttlsim
