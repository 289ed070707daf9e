#pragma once

// A TIMESTAMPTZ is an instant, and a TIMESTAMP is what some clock shows. A zone converts between
// them. Both are in microseconds since 1970-01-01.

#include <cstdint>
#include <string_view>

#include <absl/time/time.h>

#include "base/status.h"

namespace starbit {

// A plain value. The default is UTC.
class TimeZone {
 public:
  // By a name of the system's zone database, such as "Europe/Oslo". An empty name is UTC.
  static StatusOr<TimeZone> Find(std::string_view name);

  bool is_utc() const { return zone_ == absl::UTCTimeZone(); }

  // How far its clocks are ahead of UTC, in microseconds.
  int64_t OffsetAt(int64_t instant) const;
  int64_t LocalTimeOf(int64_t instant) const { return instant + OffsetAt(instant); }
  // A time that the clocks skip is read as if they had not yet moved, and one that they repeat as
  // the second.
  int64_t InstantOf(int64_t local_time) const;

 private:
  int32_t LookUpOffsetSeconds(int64_t instant) const;

  absl::TimeZone zone_;
};

// Names the zone of the statement that this thread binds, so that every implicit cast can put it
// into the expression. Nothing reads it when expressions run. Scopes may nest.
class TimeZoneScope {
 public:
  // Requires: `name` is known to TimeZone::Find, and outlives the scope.
  explicit TimeZoneScope(std::string_view name);
  ~TimeZoneScope();
  TimeZoneScope(const TimeZoneScope&) = delete;
  TimeZoneScope& operator=(const TimeZoneScope&) = delete;

  // That of the innermost scope. Empty for UTC.
  static std::string_view Name();

 private:
  std::string_view outer_;
};

}  // namespace starbit
