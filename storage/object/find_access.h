#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/status.h"
#include "storage/object/object_client.h"

namespace starbit {

struct FoundAccess {
  ObjectAccess access;
  std::optional<std::chrono::system_clock::time_point> expires;
};

// The keys come from the callback, else the AWS_ variables, else the profile; without any, requests
// are unsigned. No service is asked for them. Errors hold no secret.
StatusOr<FoundAccess> FindAccess(const std::string& bucket);

// Calls `close` within the callback's AroundClose.
void RunClose(const std::function<void()>& close);

}  // namespace starbit
