#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "base/work_context.h"
#include "starbit/load.h"

namespace starbit {

// Files read as a table, with the columns and types that their contents call for. Immutable and
// thread-safe. It may hold a copy of standard input, so it cannot be sent to another process.
class FileTable {
 public:
  // Reads text to its end, since the last row can change a type. `paths` may be globs or "-".
  static StatusOr<std::shared_ptr<const FileTable>> Open(const std::vector<std::string>& paths,
                                                         const LoadOptions& options,
                                                         const WorkContext& work);

  virtual ~FileTable() = default;

  virtual const std::vector<Field>& fields() const = 0;

  // Passes the given fields of all rows to `consume`, in file order and on the calling thread.
  virtual Status Read(std::span<const size_t> positions, const WorkContext& work,
                      absl::FunctionRef<Status(const Chunk&)> consume) const = 0;
};

}  // namespace starbit
