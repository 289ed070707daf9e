#pragma once

#include <memory>
#include <optional>

#include "query/exec/operator.h"

namespace starbit {

// Lets a caller pull an operator's rows, in order. A small output is computed on the calling
// thread, and a large one by other threads that stay a bounded distance ahead. For one thread at a
// time.
class RowStream {
 public:
  // `work` is the operators' own, and must outlive the stream.
  RowStream(OperatorPtr root, WorkContext& work);
  // If other threads are still computing rows, cancels `work` and waits for them.
  ~RowStream();

  // The next rows, never an empty chunk, or nullopt at the end. The first call prepares the
  // operator. After an error, every call returns that error.
  StatusOr<std::optional<Chunk>> Next();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace starbit
