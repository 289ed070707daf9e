#pragma once

// Bad input and bad disks return a status. Only Starbit's own bugs assert.
//
// An error's kind, position and remedy travel as a payload of the status, which DetailsOf reads, so
// nobody has to parse a message. A new status made from an old one's text loses them: change an
// error with the With functions below.

#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "base/strings.h"
#include "starbit/status.h"

namespace starbit {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// As the last piece of an error, what the user can do about it. It may be empty.
struct Remedy {
  template <typename... Pieces>
  explicit Remedy(const Pieces&... pieces) : text(StrCat(pieces...)) {}

  std::string text;
};

// An error with these details. Its message is "cause; remedy", unless one is given.
Status MakeError(absl::StatusCode code, const ErrorDetails& details, std::string_view message = {});

namespace internal {
template <typename Piece>
const Piece& CausePiece(const Piece& piece, std::string& /*remedy*/) {
  return piece;
}
inline const char* CausePiece(const Remedy& piece, std::string& remedy) {
  remedy = piece.text;
  return "";
}
Status MakePlainError(absl::StatusCode code, std::string cause, std::string& remedy);
}  // namespace internal

template <typename... Pieces>
Status Error(absl::StatusCode code, const Pieces&... pieces) {
  std::string remedy;
  return internal::MakePlainError(code, StrCat(internal::CausePiece(pieces, remedy)...), remedy);
}

// The statement or its data is wrong.
template <typename... Pieces>
Status InvalidArgument(const Pieces&... pieces) {
  return Error(absl::StatusCode::kInvalidArgument, pieces...);
}

// A value does not fit its type.
template <typename... Pieces>
Status OutOfRange(const Pieces&... pieces) {
  return Error(absl::StatusCode::kOutOfRange, pieces...);
}

// The request is sound, but the database's state forbids it.
template <typename... Pieces>
Status FailedPrecondition(const Pieces&... pieces) {
  return Error(absl::StatusCode::kFailedPrecondition, pieces...);
}

// A file is damaged or missing.
template <typename... Pieces>
Status DataLoss(const Pieces&... pieces) {
  return Error(absl::StatusCode::kDataLoss, pieces...);
}

// Likewise, of a file that is there.
template <typename... Pieces>
Status Damaged(const std::string& path, const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kDataLoss,
                   {.cause = StrCat(path, " is damaged: ", pieces...), .file = path});
}

inline std::string_view MessageOf(const Status& status) {
  return {status.message().data(), status.message().size()};
}

// `status` with "context: " before its message.
Status WithContext(const Status& status, std::string_view context);
Status WithKind(const Status& status, ErrorKind kind);
// For an error in a statement whose text the caller never saw.
Status WithoutPosition(const Status& status);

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
