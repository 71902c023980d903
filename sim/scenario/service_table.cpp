// The managed services, as of January 2027. docs/services.md gives the sources, and says what is unchecked.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "scenario/service.hpp"

namespace ttlsim {
namespace {

constexpr double gibibyte = 0x1p30;

using NodeSizes = std::initializer_list<std::pair<std::string_view, double>>;

/// Adds the node types PREFIX + size name, with their memory in `unit`s.
void add_nodes(Service& service, std::string_view prefix, NodeSizes sizes, double unit = 1, bool checked = true) {
    for (const auto& [name, amount] : sizes) {
        service.nodes.push_back({fmt::format("{}{}", prefix, name), std::llround(amount * unit),
                                 std::llround(amount * unit * (1 - service.reserved)), checked});
    }
}

const NodeSizes aws_memory_sizes{{"large", 14'037'181'030},    {"xlarge", 28'261'849'702},
                                 {"2xlarge", 56'711'183'565},  {"4xlarge", 113'609'865'216},
                                 {"8xlarge", 225'000'375'228}, {"12xlarge", 341'206'346'547},
                                 {"16xlarge", 450'000'750'456}};
const NodeSizes aws_general_sizes{{"large", 6'854'542'746},     {"xlarge", 13'891'921'715},
                                  {"2xlarge", 27'966'669'210},  {"4xlarge", 56'116'178'125},
                                  {"8xlarge", 111'325'552'312}, {"12xlarge", 168'715'971'994},
                                  {"16xlarge", 225'000'375'228}};
const NodeSizes aws_burstable_sizes{{"small", 1'471'026'299}, {"medium", 3'317'862'236}};

Service elasticache() {
    Service service{.name = "elasticache",
                    .title = "ElastiCache",
                    .reserved = 0.25,
                    .defaults = {{"maxmemory-policy", "volatile-lru"}, {"maxmemory-samples", "3"}},
                    .changeable = {"active-expire-effort", "maxmemory-samples", "lazyfree-lazy-expire", "activedefrag"},
                    .set_pattern =
                        "aws elasticache modify-cache-parameter-group --cache-parameter-group-name GROUP "
                        "--parameter-name-values ParameterName={setting},ParameterValue={value}",
                    .resize_pattern =
                        "aws elasticache modify-replication-group --replication-group-id ID --cache-node-type {node}"};
    add_nodes(service, "cache.r6g.", aws_memory_sizes);
    add_nodes(service, "cache.r7g.", aws_memory_sizes, 1, false);
    add_nodes(service, "cache.m6g.", aws_general_sizes);
    add_nodes(service, "cache.m7g.", aws_general_sizes, 1, false);
    for (const std::string_view family : {"cache.t4g.", "cache.t3."}) {
        add_nodes(service, family, {{"micro", 0.5 * gibibyte}});
        add_nodes(service, family, aws_burstable_sizes);
    }
    return service;
}

Service memorydb() {
    Service service{.name = "memorydb",
                    .title = "MemoryDB",
                    .defaults = {{"maxmemory-samples", "3"}},
                    .changeable = {"active-expire-effort", "maxmemory-samples", "lazyfree-lazy-expire", "activedefrag"},
                    .set_pattern =
                        "aws memorydb update-parameter-group --parameter-group-name GROUP "
                        "--parameter-name-values ParameterName={setting},ParameterValue={value}",
                    .resize_pattern = "aws memorydb update-cluster --cluster-name NAME --node-type {node}"};
    for (const std::string_view family : {"db.r6g.", "db.r7g."}) add_nodes(service, family, aws_memory_sizes, 1, false);
    add_nodes(service, "db.t4g.", aws_burstable_sizes, 1, false);
    return service;
}

Service memorystore_redis() {
    Service service{.name = "memorystore",
                    .title = "Memorystore for Redis",
                    .defaults = {{"maxmemory-policy", "volatile-lru"}},
                    .changeable = {"lazyfree-lazy-expire", "activedefrag"},
                    .set_pattern = "gcloud redis instances update INSTANCE --update-redis-config {setting}={value}",
                    .resize_pattern = "gcloud redis instances update INSTANCE --size {gibibytes}"};
    for (int size = 1; size <= 300; ++size) add_nodes(service, std::to_string(size), {{"gb", size}}, gibibyte, false);
    return service;
}

Service memorystore_valkey() {
    Service service{
        .name = "memorystore-valkey",
        .title = "Memorystore for Valkey",
        .reserved = 0.2,
        .defaults = {{"maxmemory-policy", "volatile-lru"}},
        .set_pattern = "gcloud memorystore instances update INSTANCE --update-engine-configs {setting}={value}",
        .resize_pattern = "gcloud memorystore instances update INSTANCE --node-type {node}"};
    add_nodes(service, "",
              {{"shared-core-nano", 1.4}, {"standard-small", 6.5}, {"highmem-medium", 13}, {"highmem-xlarge", 58}},
              gibibyte);
    return service;
}

Service azure() {
    Service service{
        .name = "azure",
        .title = "Azure Cache for Redis",
        .reserved = 0.2,  // half of it for fragmentation
        .defaults = {{"maxmemory-policy", "volatile-lru"}, {"maxmemory-samples", "3"}},
        .set_pattern = "az redis update --name NAME --resource-group GROUP --set redisConfiguration.{setting}={value}",
        .resize_pattern = "az redis update --name NAME --resource-group GROUP --sku {azure_sku} --vm-size {node}"};
    add_nodes(service, "c", {{"0", 0.25}, {"1", 1}, {"2", 2.5}, {"3", 6}, {"4", 13}, {"5", 26}, {"6", 53}}, 1e9);
    add_nodes(service, "p", {{"1", 6}, {"2", 13}, {"3", 26}, {"4", 53}}, 1e9);
    add_nodes(service, "p", {{"5", 120}}, 1e9, false);
    return service;
}

Service digitalocean() {
    Service service{.name = "digitalocean",
                    .title = "DigitalOcean",
                    .reserved = 0.35,  // for a size that is not listed
                    .defaults = {{"save", "600 1"}},
                    .changeable = {"active-expire-effort"},
                    .set_pattern =
                        "doctl databases configuration update ID --engine valkey "
                        R"(--config-json '{{"valkey_{snake_setting}": {json_value}}}')"};
    for (const auto& [size, usable] :
         {std::pair{1, 0.5}, {2, 1.2}, {4, 2.5}, {8, 5.2}, {16, 11.5}, {32, 21.7}, {64, 43.7}}) {
        service.nodes.push_back({fmt::format("{}gb", size), Bytes{size} << 30, std::llround(usable * gibibyte)});
    }
    return service;
}

}  // namespace

std::span<const Service> services() {
    static const std::vector<Service> table = [] {
        std::vector all{elasticache(), memorydb(), memorystore_redis(), memorystore_valkey(), azure(), digitalocean()};
        for (Service& service : all) std::ranges::stable_sort(service.nodes, {}, &NodeType::usable);
        return all;
    }();
    return table;
}

}  // namespace ttlsim
