#include "table/part_writer.h"

#include <algorithm>
#include <atomic>

#include "compute/arrange.h"
#include "compute/sort.h"
#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "storage/column_writer.h"

namespace starbit {
namespace {

StatusOr<std::vector<uint32_t>> SortedRows(const TableSchema& schema, ColumnSource source,
                                           const WorkContext& work) {
  std::vector<uint32_t> order;
  if (schema.sort_key.empty()) return order;
  std::vector<Vector> keys(schema.sort_key.size());
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(keys.size(), [&](size_t i, size_t) -> Status {
    const ColumnSchema& column = schema.column(schema.sort_key[i]);
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Vector> pieces, source(column));
    keys[i] = Arrange(column.type, pieces, {});
    return OkStatus();
  }));
  order = SortRows(keys);
  if (std::is_sorted(order.begin(), order.end())) order = {};
  return order;
}

}  // namespace

StatusOr<WrittenPart> WritePart(const Snapshot& snapshot, const Table& table, uint32_t rows,
                                ColumnSource source, NewFiles& files, const WorkContext& work) {
  const ReuseLargeBuffers reuse;
  WrittenPart written{{.rows = rows, .granule_rows = snapshot.directory().options.granule_rows}};
  Part& part = written.part;
  STARBIT_ASSIGN_OR_RETURN(written.order, SortedRows(table.schema, source, work));

  STARBIT_ASSIGN_OR_RETURN(const auto file, files.Create(FileKind::kPart));
  const Buffer place_memory(written.order.size() * sizeof(uint32_t));
  const std::span places(place_memory.as<uint32_t>(), written.order.size());
  for (uint32_t row = 0; row < places.size(); ++row) places[written.order[row]] = row;
  std::atomic<uint64_t> memory_bytes = 0;
  const std::vector<ColumnSchema>& columns = table.schema.columns;
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(columns.size(), [&](size_t i, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(std::vector<Vector> pieces, source(columns[i]));
    for (const Vector& piece : pieces) memory_bytes += piece.bytes();
    const Vector values = Arrange(columns[i].type, std::exchange(pieces, {}), places);
    SectionData section;
    STARBIT_RETURN_IF_ERROR(WriteColumn(values, part.granule_rows, columns[i].codec, section));
    return file->Add(columns[i].id, std::move(section));
  }));
  STARBIT_ASSIGN_OR_RETURN(part.file, file->Finish());
  part.memory_bytes = memory_bytes;
  STARBIT_RETURN_IF_ERROR(BuildIndexes(snapshot, table, part, table.indexes, files, work));
  return written;
}

Status DeleteRows(const Snapshot& snapshot, Part& part, RowSpan rows, NewFiles& files) {
  if (rows.empty()) return OkStatus();
  if (rows.size() < part.live_rows()) {
    STARBIT_ASSIGN_OR_RETURN(const auto earlier, snapshot.OpenDeletions(part));
    SectionData section;
    section.root.Raw(MakeBitmap(rows, earlier == nullptr ? "" : earlier->bitmap()));
    STARBIT_ASSIGN_OR_RETURN(const auto file, files.Create(FileKind::kDeletions));
    STARBIT_RETURN_IF_ERROR(file->Add(Deletions::kSectionKey, std::move(section)));
    STARBIT_ASSIGN_OR_RETURN(part.deletions, file->Finish());
  }
  part.deleted_rows += rows.size();
  return OkStatus();
}

void DropEmptyParts(Table& table) {
  std::erase_if(table.parts, [](const Part& part) { return part.live_rows() == 0; });
  TrimLogs(table);
}

}  // namespace starbit
