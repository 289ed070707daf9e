// The ParquetBackend on Apache Arrow C++. It is a module of its own, since loading Arrow takes
// longer than most queries. It uses nothing else of Starbit, and no Abseil: Arrow has its own.
// python/starbit/_parquet.py must have the same settings.

#include <arrow/array/builder_base.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>
#include <parquet/parquet_version.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <memory>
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

struct OpenFile {
  std::string path;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<std::vector<int>> leaves;  // Of each field.
  std::vector<uint8_t> is_int96;
  std::vector<int64_t> group_rows;
  int64_t batch_rows = 0;
};

int64_t BatchRowsOf(const parquet::FileMetaData& file) {
  int64_t row_bytes = 1;
  for (int i = 0; i < file.num_row_groups(); ++i) {
    const auto group = file.RowGroup(i);
    row_bytes =
        std::max(row_bytes, group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1));
  }
  return std::clamp<int64_t>(kParquetBatchBytes / row_bytes, 1, kParquetBatchRows);
}

// Without `metadata` it reads the footer.
arrow::Result<std::unique_ptr<parquet::arrow::FileReader>> MakeReader(
    const std::string& path, const std::shared_ptr<parquet::FileMetaData>& metadata,
    parquet::ArrowReaderProperties arrow_properties) {
  // Arrow's own pool gives freed pages back, and each row group would fault them in again.
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Or a row group's size would set the memory.
  properties.set_buffer_size(kParquetReadBufferBytes);
  properties.set_page_checksum_verification(true);
  arrow_properties.set_pre_buffer(false);
  arrow_properties.set_use_threads(false);
  arrow_properties.set_arrow_extensions_enabled(true);
#if PARQUET_VERSION_MAJOR >= 22
  arrow_properties.set_smallest_decimal_enabled(true);
#endif
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.OpenFile(path, false, properties, metadata));
  return builder.memory_pool(properties.memory_pool())->properties(arrow_properties)->Build();
}

arrow::Status Open(const char* path, ParquetFooter& out) {
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        MakeReader(path, nullptr, parquet::ArrowReaderProperties()));
  auto file = std::make_unique<OpenFile>();
  file->path = path;
  const parquet::FileMetaData& metadata = *(file->metadata = reader->parquet_reader()->metadata());
  const parquet::SchemaDescriptor& columns = *metadata.schema();
  file->leaves.resize(columns.group_node()->field_count());
  file->is_int96.resize(file->leaves.size());
  for (int leaf = 0; leaf < columns.num_columns(); ++leaf) {
    const parquet::schema::Node& root = *columns.GetColumnRoot(leaf);
    const int field = columns.group_node()->FieldIndex(root);
    file->leaves.at(field).push_back(leaf);
    file->is_int96[field] = root.is_primitive() && !root.is_repeated() &&
                            columns.Column(leaf)->physical_type() == parquet::Type::INT96;
  }
  for (int i = 0; i < metadata.num_row_groups(); ++i)
    file->group_rows.push_back(metadata.RowGroup(i)->num_rows());
  file->batch_rows = BatchRowsOf(metadata);
  std::shared_ptr<arrow::Schema> schema;
  ARROW_RETURN_NOT_OK(reader->GetSchema(&schema));
  out = {nullptr, {}, file->is_int96.data(), file->group_rows.data(), file->group_rows.size()};
  ARROW_RETURN_NOT_OK(arrow::ExportSchema(*schema, &out.schema));
  out.file = file.release();
  return arrow::Status::OK();
}

arrow::Status Read(const OpenFile& file, const ParquetRequest& request, ArrowArrayStream* out) {
  const auto group = static_cast<int>(request.group);
  const auto chunks = file.metadata->RowGroup(group);
  parquet::ArrowReaderProperties properties;
  properties.set_batch_size(file.batch_rows);
  properties.set_coerce_int96_timestamp_unit(request.int96_as_nanoseconds ? arrow::TimeUnit::NANO
                                                                          : arrow::TimeUnit::MICRO);
  std::vector<int> leaves;
  for (const size_t field : std::span(request.fields, request.field_count)) {
    const std::vector<int>& own = file.leaves.at(field);
    leaves.insert(leaves.end(), own.begin(), own.end());
    const parquet::ColumnDescriptor& column = *file.metadata->schema()->Column(own.at(0));
    properties.set_read_dictionary(
        own[0], column.logical_type()->is_string() && column.path()->ToDotVector().size() == 1 &&
                    chunks->ColumnChunk(own[0])->has_dictionary_page() &&
                    chunks->ColumnChunk(own[0])->total_uncompressed_size() <
                        kParquetCodedRowBytes * chunks->num_rows());
  }
  ARROW_ASSIGN_OR_RAISE(auto reader, MakeReader(file.path, file.metadata, properties));
  ARROW_ASSIGN_OR_RAISE(auto batches, reader->GetRecordBatchReader({group}, leaves));
  return arrow::ExportRecordBatchReader(
      std::make_shared<FileBatches>(std::move(reader), std::move(batches)), out);
}

arrow::Status ReadBounds(const OpenFile& file, size_t field, ArrowArrayStream* out) {
  std::array<arrow::ScalarVector, 3> columns;
  for (int group = 0; group < file.metadata->num_row_groups(); ++group) {
    const auto known =
        file.metadata->RowGroup(group)->ColumnChunk(file.leaves.at(field).at(0))->statistics();
    for (arrow::ScalarVector& column : columns) column.emplace_back();
    if (known == nullptr) continue;
    if (known->HasMinMax())
      ARROW_RETURN_NOT_OK(
          parquet::arrow::StatisticsAsScalars(*known, &columns[0].back(), &columns[1].back()));
    if (known->HasNullCount()) columns[2].back() = arrow::MakeScalar(known->null_count());
  }
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const arrow::ScalarVector& column : columns) {
    const auto any =
        std::ranges::find_if(column, [](const auto& value) { return value != nullptr; });
    fields.push_back(arrow::field("bound", any == column.end() ? arrow::null() : (*any)->type));
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(fields.back()->type()));
    for (const auto& value : column)
      ARROW_RETURN_NOT_OK(value == nullptr ? builder->AppendNull() : builder->AppendScalar(*value));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), builder->Finish());
  }
  const auto batch = arrow::RecordBatch::Make(arrow::schema(fields), arrays[0]->length(), arrays);
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::RecordBatchReader::Make({batch}));
  return arrow::ExportRecordBatchReader(reader, out);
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

int OpenForC(const char* path, ParquetFooter* out, char* error, size_t error_size) {
  return RunForC([&] { return Open(path, *out); }, error, error_size);
}

void CloseForC(void* file) { delete static_cast<OpenFile*>(file); }

int ReadForC(void* file, const ParquetRequest* request, ArrowArrayStream* out, char* error,
             size_t error_size) {
  return RunForC([&] { return Read(*static_cast<OpenFile*>(file), *request, out); }, error,
                 error_size);
}

int ReadBoundsForC(void* file, size_t field, ArrowArrayStream* out, char* error,
                   size_t error_size) {
  return RunForC([&] { return ReadBounds(*static_cast<OpenFile*>(file), field, out); }, error,
                 error_size);
}

int WriteForC(const char* path, const char* compression, int64_t group_bytes,
              ArrowArrayStream* rows, char* error, size_t error_size) {
  return RunForC([&] { return Write(path, compression, group_bytes, rows); }, error, error_size);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const ParquetBackend starbit_parquet_backend_v3 = {
    OpenForC, CloseForC, ReadForC, ReadBoundsForC, WriteForC};

}  // namespace starbit
