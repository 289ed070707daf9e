#include "formats/parquet/parquet_rows.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compute/text/text.h"
#include "formats/arrow/import_column.h"
#include "formats/parquet/exact_conversion.h"
#include "formats/text/column_builder.h"

namespace starbit {
namespace {

// Spark's timestamps reach further than 64 bits of nanoseconds do, so they are read as
// microseconds. A second reading, which may wrap round, shows what that has cut off.
class Int96Remainders {
 public:
  Int96Remainders(ArrowStreamReader nanoseconds, size_t place)
      : reader_(std::move(nanoseconds)), place_(place) {
    reader_.ReadAsBigInt(0);
  }

  // Call it for each chunk in turn.
  Status Settle(Chunk& batch, const ReadContext& context) {
    if (next_ == nanos_.size()) STARBIT_RETURN_IF_ERROR(Refill(context.work));
    if (nanos_.size() - next_ < batch.rows) return InvalidArgument("the file has changed");
    const Vector& micros = batch.columns[place_];
    Vector rounded(micros.type(), batch.rows);
    rounded.ShareNulls(micros);
    for (size_t row = 0; row < batch.rows; ++row) {
      const uint64_t rest = nanos_[next_++] - micros.data<uint64_t>()[row] * 1000;
      if (rest != 0 && !context.options.round_nanoseconds)
        return InvalidArgument("column ", QuoteName(reader_.fields()[0].name), ": a timestamp ",
                               kHasNanoseconds);
      const int64_t cut = micros.data<int64_t>()[row];
      rounded.mutable_data<int64_t>()[row] =
          cut + (rest >= 500 && cut < BoundsOf(micros.type()).max);
    }
    batch.columns[place_] = std::move(rounded);
    return OkStatus();
  }

 private:
  Status Refill(const WorkContext& work) {
    nanos_.clear();
    next_ = 0;
    const auto keep = [&](const Chunk& rows) {
      const auto* values = rows.columns[0].data<uint64_t>();
      nanos_.insert(nanos_.end(), values, values + rows.rows);
      return OkStatus();
    };
    return reader_.ReadNext(work, keep).status();
  }

  ArrowStreamReader reader_;
  size_t place_;
  std::vector<uint64_t> nanos_;
  size_t next_ = 0;
};

class ParquetRows {
 public:
  ParquetRows(const ParquetFile& file, std::span<const ColumnSchema> columns,
              std::span<const std::optional<size_t>> sources, bool is_parallel,
              ReadContext& context)
      : file_(file),
        columns_(columns),
        sources_(sources),
        is_parallel_(is_parallel),
        context_(context) {
    for (const std::optional<size_t> source : sources) {
      if (source) fields_.push_back(*source);
    }
    std::ranges::sort(fields_);
  }

  Status Read(size_t group, ConsumeRows consume) {
    const std::span<const int64_t> group_rows = file_.group_rows();
    rows_read_ = std::accumulate(group_rows.begin(),
                                 group_rows.begin() + static_cast<ptrdiff_t>(group), int64_t{0});
    if (fields_.empty()) return ReadDefaults(group_rows[group], consume);
    if (fields_.back() >= file_.field_count()) return FailedPrecondition(name(), " has changed");
    STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, OpenGroup(group));
    std::vector<Int96Remainders> remainders;
    for (size_t place = 0; place < fields_.size(); ++place) {
      if (!file_.is_int96(fields_[place])) continue;
      STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader nanoseconds,
                               file_.Read(group, {&fields_[place], 1}, true));
      remainders.emplace_back(std::move(nanoseconds), place);
    }
    Status own_status;
    const Status status = reader.Read(context_.work, [&](Chunk batch) -> Status {
      for (Int96Remainders& column : remainders)
        STARBIT_RETURN_IF_ERROR(column.Settle(batch, context_));
      own_status = Convert(batch, consume);
      return own_status;
    });
    const bool blames_file =
        own_status.ok() && (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status));
    return blames_file ? Explained(status) : status;
  }

 private:
  const std::string& name() const { return file_.file().name(); }

  size_t PlaceOf(size_t column) const {
    return std::ranges::lower_bound(fields_, *sources_[column]) - fields_.begin();
  }

  Status Explained(const Status& fault) const {
    if (!MessageOf(fault).ends_with(kHasNanoseconds)) return WithContext(fault, name());
    return InvalidArgument(name(), ": ", MessageOf(fault), " with ",
                           context_.Option("round_nanoseconds"));
  }

  StatusOr<ArrowStreamReader> OpenGroup(size_t group) const {
    STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, file_.Read(group, fields_));
    if (reader.fields().size() != fields_.size()) return FailedPrecondition(name(), " has changed");
    if (context_.options.round_nanoseconds) reader.RoundNanoseconds();
    if (!is_parallel_) reader.ReadOnOneThread();
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (sources_[i].has_value()) reader.Prefer(PlaceOf(i), columns_[i].type);
    }
    return reader;
  }

  Status ReadDefaults(int64_t rows, ConsumeRows consume) {
    for (; rows > 0; rows -= kParquetBatchRows) {
      STARBIT_RETURN_IF_ERROR(context_.work.cancellation.Check());
      STARBIT_RETURN_IF_ERROR(
          Convert({.rows = static_cast<size_t>(std::min(rows, kParquetBatchRows))}, consume));
    }
    return OkStatus();
  }

  Status Convert(const Chunk& batch, ConsumeRows consume) {
    std::vector<ConvertedColumn> converted(columns_.size());
    const auto convert = [&](size_t i, size_t /*worker*/) {
      converted[i] = sources_[i].has_value()
                         ? ConvertExactly(batch.columns[PlaceOf(i)], *sources_[i], columns_[i],
                                          context_.options)
                         : ConvertedColumn{Vector::Repeat(columns_[i].Default(), batch.rows)};
      return OkStatus();
    };
    if (is_parallel_) STARBIT_RETURN_IF_ERROR(context_.work.ParallelFor(columns_.size(), convert));
    for (size_t i = 0; i < columns_.size() && !is_parallel_; ++i)
      STARBIT_RETURN_IF_ERROR(convert(i, 0));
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
    const std::string place = StrCat(name(), ", row ", number);
    if (fault.is_fatal) return InvalidArgument(place, ": ", fault.problem);
    std::string record;
    for (const Vector& column : batch.columns) {
      record += StrCat(record.empty() ? "" : ", ", ToSqlLiteral(column.Get(fault.row)));
    }
    return context_.Reject(place, {name(), number, fault.problem, record});
  }

  const ParquetFile& file_;
  const std::span<const ColumnSchema> columns_;
  const std::span<const std::optional<size_t>> sources_;
  const bool is_parallel_;
  ReadContext& context_;
  std::vector<size_t> fields_;  // Those that are read, in the order of the file.
  uint64_t rows_read_ = 0;
};

}  // namespace

Status ReadParquet(const ParquetFile& file, std::optional<size_t> group,
                   std::span<const ColumnSchema> columns,
                   std::span<const std::optional<size_t>> sources, ReadContext& context,
                   ConsumeRows consume) {
  ParquetRows rows(file, columns, sources, !group.has_value(), context);
  // What the backend holds: a buffer for each column, and a batch.
  MemoryReservation memory(context.work.memory, "reading Parquet");
  memory.ResizeUpTo(columns.size() * kParquetReadBufferBytes + kParquetBatchBytes);
  const size_t groups = file.group_rows().size();
  const uint64_t bytes = TotalFileBytes({file.file().stored_path()}).value_or(0);
  for (size_t i = group.value_or(0); i < (group ? *group + 1 : groups); ++i) {
    context.progress.bytes_done += bytes * (i + 1) / groups - bytes * i / groups;
    STARBIT_RETURN_IF_ERROR(rows.Read(i, consume));
  }
  return OkStatus();
}

}  // namespace starbit
