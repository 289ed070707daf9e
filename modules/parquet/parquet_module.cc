// The ParquetBackend on Apache Arrow C++. It is a module of its own, since loading Arrow takes
// longer than most queries. It uses nothing else of Starbit, and no Abseil: Arrow has its own.
// python/starbit/_parquet.py must have the same settings.

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "starbit/parquet_backend.h"

namespace starbit {
namespace {

// Keeps the file open for as long as its batches are read.
class FileBatches final : public arrow::RecordBatchReader {
 public:
  FileBatches(std::unique_ptr<parquet::arrow::FileReader> file,
              std::unique_ptr<arrow::RecordBatchReader> batches)
      : file_(std::move(file)), batches_(std::move(batches)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return batches_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      ARROW_RETURN_NOT_OK(batches_->ReadNext(batch));
      return *batch == nullptr ? arrow::Status::OK() : (*batch)->Validate();
    } catch (const std::exception& error) {
      return arrow::Status::IOError(error.what());
    }
  }

 private:
  const std::unique_ptr<parquet::arrow::FileReader> file_;
  const std::unique_ptr<arrow::RecordBatchReader> batches_;
};

arrow::Result<std::vector<int>> FindLeaves(const parquet::arrow::FileReader& file,
                                           std::span<const char* const> columns) {
  std::vector<int> leaves(columns.empty() ? file.manifest().descr->num_columns() : 0);
  std::iota(leaves.begin(), leaves.end(), 0);
  for (const std::string_view name : columns) {
    int leaf = -1;
    for (const parquet::arrow::SchemaField& field : file.manifest().schema_fields) {
      if (field.field->name() == name) leaf = field.column_index;
    }
    if (leaf < 0) return arrow::Status::KeyError("there is no plain column ", name);
    leaves.push_back(leaf);
  }
  return leaves;
}

int64_t BatchRowsOf(const parquet::FileMetaData& file) {
  int64_t row_bytes = 1;
  for (int i = 0; i < file.num_row_groups(); ++i) {
    const auto group = file.RowGroup(i);
    row_bytes =
        std::max(row_bytes, group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1));
  }
  return std::clamp<int64_t>(kParquetBatchBytes / row_bytes, 1, kParquetBatchRows);
}

arrow::Status Read(const char* path, std::span<const char* const> columns, ArrowArrayStream* out) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();  // Or a row group's size would set the memory.
  properties.set_buffer_size(kParquetReadBufferBytes);
  properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrow_properties;
  arrow_properties.set_pre_buffer(false);
  arrow_properties.set_use_threads(false);
  // Spark's timestamps would wrap round outside the years that nanoseconds reach.
  arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.OpenFile(path, false, properties));
  arrow_properties.set_batch_size(BatchRowsOf(*builder.raw_reader()->metadata()));
  ARROW_ASSIGN_OR_RAISE(auto file, builder.properties(arrow_properties)->Build());
  std::vector<int> row_groups(file->num_row_groups());
  std::iota(row_groups.begin(), row_groups.end(), 0);
  ARROW_ASSIGN_OR_RAISE(const std::vector<int> leaves, FindLeaves(*file, columns));
  ARROW_ASSIGN_OR_RAISE(auto batches, file->GetRecordBatchReader(row_groups, leaves));
  return arrow::ExportRecordBatchReader(
      std::make_shared<FileBatches>(std::move(file), std::move(batches)), out);
}

arrow::Status Write(const char* path, const std::string& compression, int64_t most_group_bytes,
                    ArrowArrayStream* rows) {
  ARROW_ASSIGN_OR_RAISE(const auto batches, arrow::ImportRecordBatchReader(rows));
  auto codec = arrow::Compression::LZ4;  // Parquet's LZ4_RAW. Arrow's "lz4" names the frame format.
  if (compression != "lz4") {
    ARROW_ASSIGN_OR_RAISE(codec, arrow::util::Codec::GetCompressionType(
                                     compression == "none" ? "uncompressed" : compression));
  }
  parquet::WriterProperties::Builder properties;
  properties.compression(codec)->max_row_group_length(kParquetRowGroupRows)->enable_page_checksum();
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto writer, parquet::arrow::FileWriter::Open(
                                               *batches->schema(), arrow::default_memory_pool(),
                                               file, properties.build()));
  int64_t group_bytes = 0;
  for (const auto& batch : *batches) {
    ARROW_RETURN_NOT_OK(batch.status());
    if (group_bytes >= most_group_bytes) {
      ARROW_RETURN_NOT_OK(writer->NewBufferedRowGroup());
      group_bytes = 0;
    }
    group_bytes += arrow::util::TotalBufferSize(**batch);
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(**batch));
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return file->Close();
}

template <typename Work>
int RunForC(Work work, char* error, size_t error_size) {
  try {
    const arrow::Status status = work();
    if (status.ok()) return 0;
    std::snprintf(error, error_size, "%s", status.message().c_str());
  } catch (const std::exception& exception) {
    std::snprintf(error, error_size, "%s", exception.what());
  }
  return 1;
}

int ReadForC(const char* path, const char* const* columns, size_t column_count,
             ArrowArrayStream* out, char* error, size_t error_size) {
  return RunForC([&] { return Read(path, {columns, column_count}, out); }, error, error_size);
}

int WriteForC(const char* path, const char* compression, int64_t group_bytes,
              ArrowArrayStream* rows, char* error, size_t error_size) {
  return RunForC([&] { return Write(path, compression, group_bytes, rows); }, error, error_size);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const ParquetBackend starbit_parquet_backend_v2 = {
    ReadForC, WriteForC};

}  // namespace starbit
