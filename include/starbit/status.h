#pragma once

// Every failure is an absl::Status. Its code tells what kind it is, and its message is for people.
// DetailsOf gives the parts of the message as data.
//
//   InvalidArgument     the statement or its data is wrong
//   OutOfRange          a value does not fit its type
//   NotFound            there is no such database or file
//   FailedPrecondition  the state forbids it, as when the database is read-only
//   Aborted             a transaction conflicts with another: roll back and run it again
//   Unavailable         another writer holds the lock, or the system refused for now
//   Cancelled           the statement was interrupted
//   DeadlineExceeded    the statement passed its timeout
//   ResourceExhausted   memory or disk space ran out
//   DataLoss            a file is damaged
//   Unknown             a commit may or may not have happened

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "starbit/export.h"
#include "starbit/script.h"

namespace starbit {

inline constexpr char kConstraintViolationPayload[] = "starbit/constraint-violation";

// Whether an InvalidArgument is for rows that break a key, NOT NULL or a declared length.
inline bool IsConstraintViolation(const absl::Status& status) {
  return status.GetPayload(kConstraintViolationPayload).has_value();
}

// Finer than the code. Later releases may add kinds.
enum class ErrorKind : uint8_t {
  kOther,       // The code says all.
  kSyntax,      // InvalidArgument: the statement does not parse.
  kConstraint,  // InvalidArgument: see IsConstraintViolation.
  kLocked,      // Unavailable: another writer has kept the lock. Trying again may work.
};

struct ErrorDetails {
  ErrorKind kind = ErrorKind::kOther;
  std::string cause;                     // The message without its position and remedy.
  std::string remedy;                    // What to do about it. May be empty.
  std::optional<TextPosition> position;  // In the statement or script.
  std::string file;                      // The path of a damaged file.
};

STARBIT_EXPORT ErrorDetails DetailsOf(const absl::Status& status);

}  // namespace starbit
