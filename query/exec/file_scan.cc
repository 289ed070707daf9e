#include "query/exec/file_scan.h"

#include <utility>

#include "formats/file_table.h"

namespace starbit {
namespace {

// Where a record starts depends on all text before it, so the files are one task. The reader
// parses in parallel within it.
class FileScanOperator final : public Operator {
 public:
  FileScanOperator(const FileScanNode& node, const ExecContext& context)
      : files_(*node.files), context_(context) {
    for (const ScanColumn& column : node.columns) {
      const Field& field = files_.fields()[column.source];
      positions_.push_back(column.source);
      columns_.push_back({.name = field.name, .type = field.type});
    }
  }

  StatusOr<size_t> Prepare() override { return 1; }

  Status Run(size_t /*task*/, size_t /*worker*/, Emit emit) override {
    ReadContext reading(files_.options(), context_.work);
    uint64_t counted_bytes = 0;
    return files_.Read(positions_, columns_, reading, [&](const Chunk& rows) {
      const uint64_t bytes = reading.progress.bytes_done;
      context_.counters.bytes_read += bytes - std::exchange(counted_bytes, bytes);
      context_.counters.rows_read += rows.rows;
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      return emit(rows);
    });
  }

  bool HasUnboundedTasks() const override { return true; }

 private:
  const FileTable& files_;
  const ExecContext& context_;
  std::vector<size_t> positions_;
  std::vector<ColumnSchema> columns_;
};

}  // namespace

OperatorPtr MakeFileScanOperator(const FileScanNode& node, const ExecContext& context) {
  return std::make_unique<FileScanOperator>(node, context);
}

}  // namespace starbit
