#include "compute/values/time_zone.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>

#include "compute/values/calendar.h"

namespace starbit {
namespace {

thread_local std::string_view scoped_zone_name;

bool NamesUtc(std::string_view name) { return name.empty() || SameName(name, "UTC"); }

// Abseil would also take a path, or "localtime", which differs among machines.
bool IsZoneName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("/_+-").find(c) != std::string_view::npos;
  };
  return name.size() <= 64 && absl::ascii_isupper(name[0]) && std::ranges::all_of(name, is_allowed);
}

// A lookup costs as much as twenty rows of a scan, so each thread remembers the offsets of spans of
// 19 hours.
struct SpanOffset {
  static constexpr int kShift = 36;
  static constexpr size_t kRemembered = 8192;
  static constexpr int32_t kChanges = INT32_MIN;

  absl::TimeZone zone;
  int32_t span = 0;
  int32_t seconds = 0;
};

}  // namespace

StatusOr<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone found;
  if (NamesUtc(name) || (IsZoneName(name) && absl::LoadTimeZone(std::string(name), &found.zone_)))
    return found;
  return InvalidArgument(
      "there is no time zone ", QuoteString(name),
      Remedy("names are as in the system's tzdata package, such as 'Europe/Oslo' or 'UTC'"));
}

int32_t TimeZone::LookUpOffsetSeconds(int64_t instant) const {
  return zone_.At(absl::FromUnixMicros(instant)).offset;
}

int64_t TimeZone::OffsetAt(int64_t instant) const {
  thread_local std::vector<SpanOffset> remembered(SpanOffset::kRemembered);
  const auto span = static_cast<int32_t>(instant >> SpanOffset::kShift);
  SpanOffset& known = remembered[static_cast<uint32_t>(span) % SpanOffset::kRemembered];
  if (known.span != span || known.zone != zone_) {
    constexpr int64_t kLength = int64_t{1} << SpanOffset::kShift;
    const int32_t first = LookUpOffsetSeconds(span * kLength);
    const bool stays = first == LookUpOffsetSeconds(span * kLength + (kLength - 1));
    known = {zone_, span, stays ? first : SpanOffset::kChanges};
  }
  return (known.seconds == SpanOffset::kChanges ? LookUpOffsetSeconds(instant) : known.seconds) *
         kMicrosPerSecond;
}

int64_t TimeZone::InstantOf(int64_t local_time) const {
  const int64_t later = OffsetAt(local_time + kMicrosPerDay);
  if (OffsetAt(local_time - later) == later) return local_time - later;
  return local_time - OffsetAt(local_time - kMicrosPerDay);
}

TimeZoneScope::TimeZoneScope(std::string_view name)
    : outer_(std::exchange(scoped_zone_name, NamesUtc(name) ? std::string_view() : name)) {}

TimeZoneScope::~TimeZoneScope() { scoped_zone_name = outer_; }

std::string_view TimeZoneScope::Name() { return scoped_zone_name; }

}  // namespace starbit
