#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <memory>

#include "starbit/result.h"

namespace starbit::python {

// A result as Python reads it. Requires the GIL, which it releases whenever it may have to wait.
class Rows {
 public:
  // Runs the query up to its first rows, so that its errors come from execute(). Call it without
  // the GIL.
  static absl::StatusOr<Rows> Start(Result result);

  Rows(Rows&&) = default;
  ~Rows();

  Result& result() const { return *result_; }

  // Those of the result, and of what other machines did for it.
  QueryStats stats() const;
  void AddStats(const nanobind::dict& figures);

  // The next `count` rows as tuples, or fewer at the end.
  nanobind::list Fetch(size_t count);
  // Likewise, but they stay unread.
  nanobind::list Peek(size_t count);

  // A capsule with a stream of the remaining rows.
  nanobind::capsule ToArrowStream();

 private:
  explicit Rows(Result result) : result_(std::make_shared<Result>(std::move(result))) {}

  void NoteComputed(const Batch& peeked);

  std::shared_ptr<Result> result_;
  QueryStats elsewhere_;
  // Rows that can be read without waiting, which spares a small result the cost of preparing to.
  size_t computed_rows_ = 0;
  bool finished_ = false;  // No others follow.
};

nanobind::dict ToDict(const QueryStats& stats);

}  // namespace starbit::python
