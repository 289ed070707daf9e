#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "base/work_context.h"
#include "formats/input/objects.h"
#include "starbit/load.h"

namespace starbit {

// Takes a file's rows, in order and on the thread that asked for them. It may keep them.
using ConsumeRows = absl::FunctionRef<Status(const Chunk&)>;

struct RejectedRow {
  std::string_view file;
  uint64_t line = 0;  // In Parquet, the number of the row.
  std::string_view problem;
  std::string_view record;  // As the file has it.
};

// What the readers of one statement share: its options, and what they have to tell the user. For
// one thread at a time.
class ReadContext {
 public:
  using RejectSink = std::function<Status(const RejectedRow&)>;

  ReadContext(const LoadOptions& load_options, const WorkContext& work_context)
      : options(load_options), work(work_context) {}

  // Repeats are dropped, and so is all after the first few dozen.
  void Warn(std::string warning);
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Sets a bad row aside, or fails with its fault if no more are allowed. `place` is as in
  // "sale.csv, line 3".
  Status Reject(std::string_view place, const RejectedRow& row);
  uint64_t rejected_rows() const { return rejected_rows_; }

  // As NameOption.
  std::string Option(std::string_view name) const;

  void ReportProgress() const {
    if (options.on_progress) options.on_progress(progress);
  }

  const LoadOptions& options;
  const WorkContext& work;
  LoadProgress progress;
  ObjectInputs objects;
  bool is_for_query = false;  // Rather than a load.
  RejectSink reject_sink;     // Without one, the first few bad rows become warnings.

 private:
  std::vector<std::string> warnings_;
  uint64_t rejected_rows_ = 0;
};

}  // namespace starbit
