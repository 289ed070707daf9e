#pragma once

// Every failure is an absl::Status. Its code tells what kind it is, and its message is for people.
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

#include <absl/status/status.h>

namespace starbit {

inline constexpr char kConstraintViolationPayload[] = "starbit/constraint-violation";

// Whether an InvalidArgument is for rows that break a key, NOT NULL or a declared length.
inline bool IsConstraintViolation(const absl::Status& status) {
  return status.GetPayload(kConstraintViolationPayload).has_value();
}

}  // namespace starbit
