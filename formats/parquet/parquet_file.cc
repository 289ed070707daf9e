#include "formats/parquet/parquet_file.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/text/text.h"
#include "formats/arrow/stream_reader.h"
#include "formats/parquet/exact_conversion.h"
#include "formats/parquet/load_backend.h"
#include "formats/text/column_builder.h"

namespace starbit {
namespace {

using BackendMessage = std::array<char, 1024>;

StatusOr<ArrowStreamReader> OpenParquet(const InputFile& file,
                                        std::span<const char* const> columns) {
  STARBIT_ASSIGN_OR_RETURN(const ParquetBackend* backend, GetParquetBackend());
  Owned<ArrowArrayStream> stream;
  BackendMessage message{};
  if (backend->read(file.stored_path().c_str(), columns.data(), columns.size(), stream.get(),
                    message.data(), message.size()) != 0) {
    return InvalidArgument("cannot read ", file.name(), " as Parquet: ", message.data());
  }
  StatusOr<ArrowStreamReader> reader = ArrowStreamReader::Open(stream.get());
  if (!reader.ok()) return WithContext(reader.status(), file.name());
  return reader;
}

class ParquetRows {
 public:
  ParquetRows(const InputFile& file, std::span<const ColumnSchema> columns,
              std::span<const std::optional<size_t>> sources, ReadContext& context)
      : file_(file), columns_(columns), sources_(sources), context_(context) {}

  Status Read(ConsumeRows consume) {
    STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, OpenWantedFields());
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (sources_[i].has_value()) reader.Prefer(places_[i], columns_[i].type);
    }
    Status own_status;
    const Status status = reader.Read(context_.work, [&](const Chunk& batch) {
      own_status = Convert(batch, consume);
      return own_status;
    });
    context_.progress.bytes_done += TotalFileBytes({file_.stored_path()}).value_or(0);
    const bool blames_file =
        own_status.ok() && (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status));
    return blames_file ? WithContext(status, file_.name()) : status;
  }

 private:
  StatusOr<ArrowStreamReader> OpenWantedFields() {
    STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader whole, OpenParquet(file_, {}));
    const std::vector<Field>& fields = whole.fields();
    std::set<std::string_view> distinct;
    for (const Field& field : fields) distinct.insert(field.name);
    std::vector<const char*> wanted;
    for (const std::optional<size_t> source : sources_) {
      if (source >= fields.size()) return FailedPrecondition(file_.name(), " has changed");
      places_.push_back(wanted.size());
      if (source.has_value()) wanted.push_back(fields[*source].name.c_str());
    }
    if (wanted.size() == fields.size() || distinct.size() < fields.size()) {
      for (size_t i = 0; i < sources_.size(); ++i) places_[i] = sources_[i].value_or(0);
      return whole;
    }
    if (wanted.empty()) wanted.push_back(fields[0].name.c_str());  // For the number of rows.
    return OpenParquet(file_, wanted);
  }

  Status Convert(const Chunk& batch, ConsumeRows consume) {
    std::vector<ConvertedColumn> converted(columns_.size());
    STARBIT_RETURN_IF_ERROR(context_.work.ParallelFor(columns_.size(), [&](size_t i, size_t) {
      converted[i] = sources_[i].has_value()
                         ? ConvertExactly(batch.columns[places_[i]], *sources_[i], columns_[i],
                                          context_.options)
                         : ConvertedColumn{Vector::Repeat(columns_[i].Default(), batch.rows)};
      return OkStatus();
    }));
    Chunk chunk{.rows = batch.rows};
    std::map<size_t, const ConvertedColumn::Fault*> faults;
    for (ConvertedColumn& column : converted) {
      chunk.columns.push_back(std::move(column.values));
      for (const ConvertedColumn::Fault& fault : column.faults) faults.emplace(fault.row, &fault);
    }
    std::vector<size_t> bad_rows;
    for (const auto& [row, fault] : faults) {
      STARBIT_RETURN_IF_ERROR(Reject(batch, *fault));
      bad_rows.push_back(row);
    }
    rows_read_ += batch.rows;
    if (!bad_rows.empty()) chunk = WithoutRows(chunk, bad_rows);
    context_.progress.rows += chunk.rows;
    context_.ReportProgress();
    return chunk.rows == 0 ? OkStatus() : consume(chunk);
  }

  Status Reject(const Chunk& batch, const ConvertedColumn::Fault& fault) {
    const uint64_t number = rows_read_ + fault.row + 1;
    const std::string place = StrCat(file_.name(), ", row ", number);
    if (fault.is_fatal) return InvalidArgument(place, ": ", fault.problem);
    std::string record;
    for (const Vector& column : batch.columns) {
      record += StrCat(record.empty() ? "" : ", ", ToSqlLiteral(column.Get(fault.row)));
    }
    return context_.Reject(place, {file_.name(), number, fault.problem, record});
  }

  const InputFile& file_;
  const std::span<const ColumnSchema> columns_;
  const std::span<const std::optional<size_t>> sources_;
  ReadContext& context_;
  std::vector<size_t> places_;  // Of each column's source in the stream.
  uint64_t rows_read_ = 0;
};

}  // namespace

bool IsParquet(const InputFile& file, const LoadOptions& options) {
  if (options.format.has_value()) return options.format == FileFormat::kParquet;
  // In a file with rows, a page header follows the four letters.
  return file.magic().starts_with("PAR1\x15") ||
         HintsOfName(file.name()).format == FileFormat::kParquet;
}

StatusOr<std::vector<Field>> ReadParquetFields(const InputFile& file) {
  STARBIT_ASSIGN_OR_RETURN(const ArrowStreamReader reader, OpenParquet(file, {}));
  return reader.fields();
}

Status ReadParquet(const InputFile& file, std::span<const ColumnSchema> columns,
                   std::span<const std::optional<size_t>> sources, ReadContext& context,
                   ConsumeRows consume) {
  return ParquetRows(file, columns, sources, context).Read(consume);
}

Status WriteParquet(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                    Compression compression, const MemoryBudget& memory) {
  STARBIT_ASSIGN_OR_RETURN(const ParquetBackend* backend, GetParquetBackend());
  Status rows_status;  // The stream would keep only its message.
  Owned<ArrowArrayStream> stream;
  // Parquet's own interval has no sign and only milliseconds, so these are written as text.
  std::vector<size_t> intervals;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type.id != TypeId::kInterval) continue;
    fields[i].type = TypeId::kVarchar;
    intervals.push_back(i);
  }
  const auto next = [&] {
    StatusOr<std::optional<Chunk>> chunk = rows();
    rows_status.Update(chunk.status());
    for (size_t i = 0; i < intervals.size() && chunk.ok() && chunk->has_value(); ++i) {
      Vector& column = (*chunk)->columns[intervals[i]];
      column = CastOperand({column.Flatten()}, TypeId::kVarchar)->values;
    }
    return chunk;
  };
  ExportArrowStream(std::move(fields), next, stream.get());
  BackendMessage message{};
  const auto group_bytes = static_cast<int64_t>(
      std::clamp<uint64_t>(memory.limit_bytes() / 8, kParquetBatchBytes, kParquetRowGroupBytes));
  const int failure = backend->write(path.c_str(), std::string(NameOf(compression)).c_str(),
                                     group_bytes, stream.get(), message.data(), message.size());
  STARBIT_RETURN_IF_ERROR(rows_status);
  if (failure == 0) return OkStatus();
  return absl::UnavailableError(StrCat("cannot write Parquet: ", message.data()));
}

}  // namespace starbit
