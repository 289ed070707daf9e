#include "query/settings.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/amounts.h"
#include "compute/values/time_zone.h"
#include "query/optimize/optimizer.h"

namespace starbit {
namespace {

constexpr size_t kMaxThreads = 1024;

// In the order of JoinStrategy.
constexpr auto kStrategyNames = std::to_array<std::string_view>(
    {"auto", "join_index", "key_index", "key_scan", "hash", "nested_loop"});

// What operators decide as they run. `disabled_rules` takes these beside the optimizer's rules.
constexpr auto kExecutionRules = std::to_array<std::string_view>({
    "aggregate_indexes",
    "cluster_groups",
    "dense_groups",
    "distinct_bitsets",
    "evaluate_by_value",
    "hash_unique_keys",
    "mask_groups",
    "narrow_lanes",
    "join_repeats_once",
    "join_text_codes",
    "keys_into_shared_plans",
    "probe_keys_to_build",
    "prune_files",
    "invert_filters",
    "split_filters",
    "look_up_offers",
    "keys_by_slot",
    "skip_by_outlines",
    "index_columns",
    "shared_codes",
    "stream_row_numbers",
    "stream_windows",
    "sum_runs",
    "top_n_bound",
});

std::vector<std::string_view> AllRuleNames() {
  std::vector<std::string_view> names = RuleNames();
  names.insert(names.end(), kExecutionRules.begin(), kExecutionRules.end());
  return names;
}

std::string ListOf(std::span<const std::string_view> names) {
  std::string list;
  for (const std::string_view name : names) list += StrCat(list.empty() ? "" : ", ", name);
  return list;
}

std::optional<size_t> FindName(std::span<const std::string_view> names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (SameName(names[i], name)) return i;
  }
  return std::nullopt;
}

// The setters return, as their error, what the setting takes.

template <bool Settings::*Flag>
Status SetFlag(Settings& settings, std::string_view value) {
  constexpr auto kWords = std::to_array<std::string_view>({"off", "on", "false", "true", "0", "1"});
  const std::optional<size_t> word = FindName(kWords, value);
  if (!word) return InvalidArgument("on or off");
  settings.*Flag = *word % 2 == 1;
  return OkStatus();
}

Status SetThreads(Settings& settings, std::string_view value) {
  size_t threads = 0;
  if (!absl::SimpleAtoi(ToAbsl(value), &threads) || threads < 1 || threads > kMaxThreads) {
    return InvalidArgument("a whole number from 1 to ", kMaxThreads);
  }
  settings.threads = threads;
  return OkStatus();
}

Status SetMemoryLimit(Settings& settings, std::string_view value) {
  const uint64_t bytes = ParseBytes(value).value_or(0);
  if (bytes == 0) return InvalidArgument("a size such as '512MB' or '2GiB'");
  settings.memory_limit_bytes = bytes;
  return OkStatus();
}

Status SetTimeout(Settings& settings, std::string_view value) {
  const std::optional<uint64_t> micros = ParseMicroseconds(value == "0" ? "0s" : value);
  if (!micros) return InvalidArgument("a time such as '500ms', '10s' or '2min', or 0 for none");
  settings.timeout = std::chrono::microseconds(*micros);
  return OkStatus();
}

Status SetJoinStrategy(Settings& settings, std::string_view value) {
  const std::optional<size_t> strategy = FindName(kStrategyNames, value);
  if (!strategy) return InvalidArgument("one of ", ListOf(kStrategyNames));
  settings.join_strategy = static_cast<JoinStrategy>(*strategy);
  return OkStatus();
}

Status SetDisabledRules(Settings& settings, std::string_view value) {
  const std::vector<std::string_view> rules = AllRuleNames();
  std::vector<std::string> disabled;
  for (const absl::string_view name :
       absl::StrSplit(ToAbsl(value), absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const std::optional<size_t> rule = FindName(rules, {name.data(), name.size()});
    if (!rule) return InvalidArgument("a list of any of ", ListOf(rules));
    disabled.emplace_back(rules[*rule]);
  }
  settings.disabled_rules = std::move(disabled);
  return OkStatus();
}

Status SetTimeZone(Settings& settings, std::string_view value) {
  if (value.empty() || !TimeZone::Find(value).ok())
    return InvalidArgument(
        "a name from the system's tzdata package, such as 'Europe/Oslo' or 'UTC'");
  settings.time_zone = value;
  return OkStatus();
}

Status SetSearchPath(Settings& settings, std::string_view value) {
  settings.search_path.clear();
  for (absl::string_view name : absl::StrSplit(ToAbsl(value), ',', absl::SkipWhitespace())) {
    name = absl::StripAsciiWhitespace(name);
    if (name.size() > 2 && name.front() == '"' && name.back() == '"')
      name = name.substr(1, name.size() - 2);
    if (name != "pg_catalog" && name != "$user") settings.search_path.emplace_back(name);
  }
  return OkStatus();
}

// The settings of ClickHouse, and those in PostgreSQL's dumps, that change nothing here.
Status SetIgnoredWord(Settings& /*settings*/, std::string_view /*value*/) { return OkStatus(); }

Status SetIgnoredFlag(Settings& /*settings*/, std::string_view value) {
  Settings unused;
  return SetFlag<&Settings::optimizer>(unused, value);
}

Status SetIgnoredCount(Settings& /*settings*/, std::string_view value) {
  uint64_t count = 0;
  return absl::SimpleAtoi(ToAbsl(value), &count) ? OkStatus() : InvalidArgument("a whole number");
}

Status SetNoTimeout(Settings& /*settings*/, std::string_view value) {
  return value == "0" ? OkStatus() : InvalidArgument("only 0; the setting for that is timeout");
}

Status SetJoinUseNulls(Settings& /*settings*/, std::string_view value) {
  if (value == "1" || SameName(value, "true")) return OkStatus();
  return InvalidArgument("only 1, since outer joins always pad with NULL");
}

template <auto Member>
void ResetSetting(Settings& settings) {
  settings.*Member = Settings().*Member;
}

struct Setting {
  std::string_view name;
  Status (*set)(Settings&, std::string_view);
  void (*reset)(Settings&) = nullptr;  // Null if it has no effect.
};

constexpr auto kSettings = std::to_array<Setting>({
    {"threads", SetThreads, ResetSetting<&Settings::threads>},
    {"max_threads", SetThreads, ResetSetting<&Settings::threads>},
    {"memory_limit", SetMemoryLimit, ResetSetting<&Settings::memory_limit_bytes>},
    {"timeout", SetTimeout, ResetSetting<&Settings::timeout>},
    {"join_strategy", SetJoinStrategy, ResetSetting<&Settings::join_strategy>},
    {"optimizer", SetFlag<&Settings::optimizer>, ResetSetting<&Settings::optimizer>},
    {"disabled_rules", SetDisabledRules, ResetSetting<&Settings::disabled_rules>},
    {"use_primary_index", SetFlag<&Settings::use_primary_index>,
     ResetSetting<&Settings::use_primary_index>},
    {"use_bitmap_indexes", SetFlag<&Settings::use_bitmap_indexes>,
     ResetSetting<&Settings::use_bitmap_indexes>},
    {"TimeZone", SetTimeZone, ResetSetting<&Settings::time_zone>},
    {"search_path", SetSearchPath, ResetSetting<&Settings::search_path>},
    {"intervals_as_text", SetFlag<&Settings::intervals_as_text>,
     ResetSetting<&Settings::intervals_as_text>},
    {"check_function_bodies", SetIgnoredWord},
    {"client_encoding", SetIgnoredWord},
    {"client_min_messages", SetIgnoredWord},
    {"default_table_access_method", SetIgnoredWord},
    {"default_tablespace", SetIgnoredWord},
    {"row_security", SetIgnoredWord},
    {"standard_conforming_strings", SetIgnoredWord},
    {"xmloption", SetIgnoredWord},
    {"idle_in_transaction_session_timeout", SetNoTimeout},
    {"lock_timeout", SetNoTimeout},
    {"statement_timeout", SetNoTimeout},
    {"transaction_timeout", SetNoTimeout},
    {"optimize_move_to_prewhere", SetIgnoredFlag},
    {"enable_analyzer", SetIgnoredFlag},
    {"allow_experimental_analyzer", SetIgnoredFlag},
    {"index_granularity", SetIgnoredCount},
    {"join_use_nulls", SetJoinUseNulls},
});

}  // namespace

bool Settings::Allows(std::string_view rule) const {
  return optimizer && !absl::c_linear_search(disabled_rules, rule);
}

Status Settings::Set(std::string_view name, std::string_view value) {
  std::vector<std::string_view> names;
  for (const Setting& setting : kSettings) {
    if (SameName(setting.name, name)) {
      if (SameName(value, "DEFAULT")) {
        if (setting.reset != nullptr) setting.reset(*this);
        return OkStatus();
      }
      Status status = setting.set(*this, value);
      if (status.ok()) return status;
      return InvalidArgument(setting.name, " cannot be ", QuoteString(value),
                             Remedy("it takes ", MessageOf(status)));
    }
    if (setting.reset != nullptr && setting.name != "max_threads") names.push_back(setting.name);
  }
  return InvalidArgument("there is no setting ", QuoteName(name),
                         Remedy("the settings are ", ListOf(names)));
}

}  // namespace starbit
