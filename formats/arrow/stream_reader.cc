#include "formats/arrow/stream_reader.h"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <string_view>
#include <system_error>

#include "formats/arrow/import_field.h"
#include "formats/row_mapper.h"

namespace starbit {
namespace {

// Enough that waking a thread for a column pays.
constexpr size_t kImportedRows = 65536;

Status InColumn(const Status& status, const Field& field) {
  return WithContext(status, StrCat("column ", QuoteName(field.name)));
}

bool HasNullRows(const ArrowArray& batch) {
  if (batch.null_count == 0 || batch.n_buffers < 1 || batch.buffers[0] == nullptr) return false;
  const auto* valid = static_cast<const uint8_t*>(batch.buffers[0]);
  for (int64_t row = batch.offset; row < batch.offset + batch.length; ++row) {
    if ((valid[row / 8] >> (row % 8) & 1) == 0) return true;
  }
  return false;
}

}  // namespace

StatusOr<ArrowStreamReader> ArrowStreamReader::Open(ArrowArrayStream* stream) {
  STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, OpenLeniently(stream));
  for (size_t i = 0; i < reader.fields_.size(); ++i) {
    if (const std::string& refusal = reader.sources_[i].refusal; !refusal.empty())
      return InColumn(InvalidArgument(refusal), reader.fields_[i]);
  }
  return reader;
}

StatusOr<ArrowStreamReader> ArrowStreamReader::OpenLeniently(ArrowArrayStream* stream) {
  if (stream == nullptr || stream->release == nullptr) {
    return InvalidArgument("the Arrow stream is null or has been released");
  }
  ArrowStreamReader reader(stream);
  Owned<ArrowSchema> schema;
  STARBIT_RETURN_IF_ERROR(
      reader.ErrorOf(reader.stream_->get_schema(reader.stream_.get(), schema.get())));
  if (schema->format == nullptr || std::string_view(schema->format) != "+s") {
    return InvalidArgument("the Arrow stream holds a single array, not a table");
  }
  for (const ArrowSchema* child : std::span(schema->children, schema->n_children)) {
    const ArrowField& source = reader.sources_.emplace_back(ParseArrowField(*child));
    reader.fields_.push_back({source.name, source.type.type});
  }
  return reader;
}

void ArrowStreamReader::Prefer(size_t field, Type wanted) {
  ArrowType& type = sources_[field].type;
  if (type.other_reading == wanted.id) fields_[field].type = type.type = wanted;
}

void ArrowStreamReader::RoundNanoseconds() {
  for (ArrowField& source : sources_) source.RoundNanoseconds();
}

void ArrowStreamReader::ReadAsBigInt(size_t field) {
  STARBIT_ASSERT(sources_[field].type.layout == ArrowLayout::kInt64);
  sources_[field].type = {ArrowLayout::kInt64, fields_[field].type = TypeId::kBigInt};
}

Status ArrowStreamReader::ErrorOf(int code) {
  if (code == 0) return OkStatus();
  const char* message = stream_->get_last_error(stream_.get());
  const std::string text =
      StrCat("cannot read the Arrow stream: ",
             message != nullptr ? message : std::generic_category().message(code));
  return code == ENOMEM ? absl::ResourceExhaustedError(text) : absl::InvalidArgumentError(text);
}

StatusOr<Owned<ArrowArray>> ArrowStreamReader::TakeBatch() {
  Owned<ArrowArray> batch;
  STARBIT_RETURN_IF_ERROR(ErrorOf(stream_->get_next(stream_.get(), batch.get())));
  if (batch.is_released()) return batch;
  if (batch->n_children != std::ssize(fields_) || batch->length < 0 || batch->offset < 0) {
    return InvalidArgument("an Arrow batch does not match the schema of its stream");
  }
  if (HasNullRows(*batch)) return InvalidArgument("a whole row of an Arrow batch is null");
  return batch;
}

StatusOr<bool> ArrowStreamReader::ReadNext(const WorkContext& work, Consumer consume) {
  STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
  STARBIT_ASSIGN_OR_RETURN(Owned<ArrowArray> batch, TakeBatch());
  if (batch.is_released()) return false;
  std::vector<size_t> all(fields_.size());
  std::iota(all.begin(), all.end(), 0);
  STARBIT_RETURN_IF_ERROR(ReadRange(*batch, all, 0, batch->length, work, consume));
  return true;
}

Status ArrowStreamReader::Read(const WorkContext& work, Consumer consume) {
  StatusOr<bool> has_more = true;
  while (has_more.value_or(false)) has_more = ReadNext(work, consume);
  return has_more.status();
}

Status ArrowStreamReader::ReadAs(const TableSchema& table, const WorkContext& work,
                                 Consumer consume) {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (const auto column = table.FindColumn(fields_[i].name))
      Prefer(i, table.columns[*column].type);
  }
  STARBIT_ASSIGN_OR_RETURN(const RowMapper mapper, RowMapper::Make(fields_, table));
  return Read(work, [&](const Chunk& rows) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const Chunk mapped, mapper.Map(rows, work));
    return consume(mapped);
  });
}

Status ArrowStreamReader::ReadRange(const ArrowArray& batch, std::span<const size_t> positions,
                                    size_t first, size_t rows, const WorkContext& work,
                                    Consumer consume) const {
  std::vector<FieldImporter> importers;
  for (const size_t i : positions) {
    if (!sources_[i].refusal.empty())
      return InColumn(InvalidArgument(sources_[i].refusal), fields_[i]);
    StatusOr<FieldImporter> importer = FieldImporter::Make(sources_[i], *batch.children[i]);
    if (!importer.ok()) return InColumn(importer.status(), fields_[i]);
    importers.push_back(*std::move(importer));
  }
  const size_t step = is_parallel_ ? kImportedRows : 2 * kChunkRows;
  for (size_t done = 0; done < rows; done += step) {
    Chunk chunk{std::vector<Vector>(positions.size()), std::min(step, rows - done)};
    const auto import_column = [&](size_t i, size_t /*worker*/) {
      StatusOr<Vector> column = importers[i].Import(batch.offset + first + done, chunk.rows);
      if (!column.ok()) return InColumn(column.status(), fields_[positions[i]]);
      chunk.columns[i] = *std::move(column);
      return OkStatus();
    };
    if (is_parallel_) STARBIT_RETURN_IF_ERROR(work.ParallelFor(positions.size(), import_column));
    for (size_t i = 0; i < positions.size() && !is_parallel_; ++i)
      STARBIT_RETURN_IF_ERROR(import_column(i, 0));
    STARBIT_RETURN_IF_ERROR(consume(chunk));
  }
  return OkStatus();
}

}  // namespace starbit
