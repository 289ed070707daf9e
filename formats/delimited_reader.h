#pragma once

#include <string>

#include <absl/functional/function_ref.h>

#include "base/file_system.h"
#include "base/vector.h"
#include "base/work_context.h"
#include "starbit/load.h"
#include "storage/schema.h"

namespace starbit {

// Reads delimited text, plain or gzip, as rows of `schema`: all its columns, in order. It parses in
// parallel and in memory that does not grow with the file. `consume` gets the chunks in file order,
// on the calling thread, while no parsing runs, and may keep them: they hold none of the input but
// their own strings. A bad value, or a violation of NOT NULL or of a declared length, gives an
// error with file, line and column. The path "-" is standard input.
Status ReadDelimited(FileSystem& file_system, const std::string& path, const TableSchema& schema,
                     const LoadOptions& options, const WorkContext& work,
                     absl::FunctionRef<Status(const Chunk&)> consume);

}  // namespace starbit
