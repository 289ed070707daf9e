#pragma once

// Bad input and bad disks return a status. Only Starbit's own bugs assert.

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "base/strings.h"

namespace starbit {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// The statement or its data is wrong.
template <typename... Pieces>
Status InvalidArgument(const Pieces&... pieces) {
  return absl::InvalidArgumentError(StrCat(pieces...));
}

// A value does not fit its type.
template <typename... Pieces>
Status OutOfRange(const Pieces&... pieces) {
  return absl::OutOfRangeError(StrCat(pieces...));
}

// The request is sound, but the database's state forbids it.
template <typename... Pieces>
Status FailedPrecondition(const Pieces&... pieces) {
  return absl::FailedPreconditionError(StrCat(pieces...));
}

// A file is damaged or missing.
template <typename... Pieces>
Status DataLoss(const Pieces&... pieces) {
  return absl::DataLossError(StrCat(pieces...));
}

inline std::string_view MessageOf(const Status& status) {
  return {status.message().data(), status.message().size()};
}

// `status` with "context: " before its message.
Status WithContext(const Status& status, std::string_view context);

[[noreturn]] void AssertionFailed(const char* condition, const char* file, int line);

}  // namespace starbit

#define STARBIT_ASSERT(condition)     \
  (__builtin_expect(!!(condition), 1) \
       ? void()                       \
       : ::starbit::AssertionFailed(#condition, __FILE__, __LINE__))

#define STARBIT_UNREACHABLE() ::starbit::AssertionFailed("unreachable", __FILE__, __LINE__)

#define STARBIT_RETURN_IF_ERROR(expression)                                                        \
  do {                                                                                             \
    if (::absl::Status starbit_status = (expression); !starbit_status.ok()) return starbit_status; \
  } while (false)

#define STARBIT_JOIN_TOKENS_(a, b) a##b
#define STARBIT_JOIN_TOKENS(a, b) STARBIT_JOIN_TOKENS_(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define STARBIT_ASSIGN_OR_RETURN_(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define STARBIT_ASSIGN_OR_RETURN(target, ...) \
  STARBIT_ASSIGN_OR_RETURN_(STARBIT_JOIN_TOKENS(starbit_result_, __COUNTER__), target, __VA_ARGS__)
