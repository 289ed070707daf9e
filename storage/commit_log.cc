#include "storage/commit_log.h"

#include <absl/strings/cord.h>

namespace starbit {
namespace {

constexpr const char* kLostRacePayload = "starbit/lost-race";

}  // namespace

Status LockTimeout(const std::string& path, std::chrono::milliseconds timeout) {
  const Status status = absl::UnavailableError(
      StrCat("the database ", path, " is locked by another writer; gave up after ",
             static_cast<double>(timeout.count()) / 1000, " s"));
  return WithKind(status, ErrorKind::kLocked);
}

bool IsLockTimeout(const Status& status) { return DetailsOf(status).kind == ErrorKind::kLocked; }

Status LostRace(const std::string& path) {
  Status status = Error(absl::StatusCode::kAborted, "another writer has committed to ", path,
                        " meanwhile, so nothing was committed", Remedy("run it again"));
  status.SetPayload(kLostRacePayload, absl::Cord());
  return status;
}

bool IsLostRace(const Status& status) { return status.GetPayload(kLostRacePayload).has_value(); }

Status OutcomeUnknown(const Status& cause, std::string_view advice) {
  return absl::UnknownError(
      StrCat("the outcome of the commit is unknown: ", MessageOf(cause), "; ", advice));
}

}  // namespace starbit
