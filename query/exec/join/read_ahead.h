#pragma once

#include <optional>
#include <vector>

#include "query/exec/operator.h"

namespace starbit {

// An operator whose tasks may have been run ahead of their turn. Their rows, and any error, are
// kept until then.
class ReadAhead final : public Operator {
 public:
  ReadAhead(OperatorPtr input, const ExecContext& context);

  // Prepares the input, and runs its tasks until they have given over `most_rows` or memory is
  // short. Returns all of its chunks if it got to the end. Called once, before Prepare.
  StatusOr<std::optional<std::vector<Chunk>>> Start(size_t most_rows);

  StatusOr<size_t> Prepare() override { return outputs_.size(); }
  Status Run(size_t task, size_t worker, Emit emit) override;
  std::optional<Value> BestKeyOf(size_t task) const override { return input_->BestKeyOf(task); }
  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  struct Output {
    std::vector<Chunk> chunks;
    std::optional<Status> status;  // Set if the task has run.
  };

  const OperatorPtr input_;
  const ExecContext& context_;
  MemoryReservation memory_;
  std::vector<Output> outputs_;  // By task.
};

}  // namespace starbit
