#include "formats/arrow/stream_reader.h"

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>

#include "formats/arrow/import_column.h"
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
    Field field{child->name == nullptr ? "" : child->name};
    const StatusOr<ArrowType> type = ParseArrowType(*child);
    if (!type.ok()) return InColumn(type.status(), field);
    field.type = type->type;
    reader.fields_.push_back(std::move(field));
    reader.types_.push_back(*type);
  }
  return reader;
}

void ArrowStreamReader::Prefer(size_t field, Type wanted) {
  if (types_[field].other_reading == wanted.id) fields_[field].type = types_[field].type = wanted;
}

Status ArrowStreamReader::ErrorOf(int code) {
  if (code == 0) return OkStatus();
  const char* message = stream_->get_last_error(stream_.get());
  const std::string text =
      StrCat("cannot read the Arrow stream: ",
             message != nullptr ? message : std::generic_category().message(code));
  return code == ENOMEM ? absl::ResourceExhaustedError(text) : absl::InvalidArgumentError(text);
}

Status ArrowStreamReader::Read(const WorkContext& work, Consumer consume) {
  while (true) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    Owned<ArrowArray> batch;
    STARBIT_RETURN_IF_ERROR(ErrorOf(stream_->get_next(stream_.get(), batch.get())));
    if (batch.is_released()) return OkStatus();
    STARBIT_RETURN_IF_ERROR(ReadBatch(*batch, work, consume));
  }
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

Status ArrowStreamReader::ReadBatch(const ArrowArray& batch, const WorkContext& work,
                                    Consumer consume) const {
  if (batch.n_children != std::ssize(fields_) || batch.length < 0 || batch.offset < 0) {
    return InvalidArgument("an Arrow batch does not match the schema of its stream");
  }
  if (HasNullRows(batch)) return InvalidArgument("a whole row of an Arrow batch is null");
  std::vector<ColumnImporter> importers;
  for (size_t i = 0; i < fields_.size(); ++i) {
    StatusOr<ColumnImporter> importer = ColumnImporter::Make(types_[i], *batch.children[i]);
    if (!importer.ok()) return InColumn(importer.status(), fields_[i]);
    importers.push_back(*std::move(importer));
  }
  const size_t end = batch.offset + batch.length;
  for (size_t first = batch.offset; first < end; first += kImportedRows) {
    Chunk chunk{std::vector<Vector>(fields_.size()), std::min(kImportedRows, end - first)};
    STARBIT_RETURN_IF_ERROR(work.ParallelFor(fields_.size(), [&](size_t i, size_t) {
      StatusOr<Vector> column = importers[i].Import(first, chunk.rows);
      if (!column.ok()) return InColumn(column.status(), fields_[i]);
      chunk.columns[i] = *std::move(column);
      return OkStatus();
    }));
    STARBIT_RETURN_IF_ERROR(consume(chunk));
  }
  return OkStatus();
}

}  // namespace starbit
