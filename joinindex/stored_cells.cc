#include "joinindex/stored_cells.h"

#include <algorithm>
#include <cmath>
#include <variant>

#include "joinindex/cell_feeder.h"

namespace starbit {
namespace {

// Merging a cell costs several times as much as adding a row, and a few rows are read in no time.
// Tests that shrink granules get cells for any rows.
size_t MostCells(const Part& part) {
  constexpr uint32_t kLeastRowsPerCell = 8;
  if (part.live_rows() < part.granule_rows / 64) return 0;
  return part.live_rows() / std::clamp(part.granule_rows / 32, 1U, kLeastRowsPerCell);
}

StatusOr<std::variant<Chunk, NoCells>> Compute(const Snapshot& snapshot, const Table& table,
                                               const Part& part, const AggregateIndex& index,
                                               RowSpan left_out, size_t most_cells,
                                               const WorkContext& work) {
  const CellLayout layout(table, index);
  STARBIT_ASSIGN_OR_RETURN(CellFeeder feeder,
                           CellFeeder::Open(snapshot, table, part, index, layout, work));
  std::vector<uint32_t> rows;
  auto skipped = left_out.begin();
  for (uint32_t row = 0; row < part.rows; rows.clear()) {
    for (const uint32_t end = std::min(row + kMorselRows, part.rows); row < end; ++row) {
      if (skipped != left_out.end() && *skipped == row) {
        ++skipped;
      } else {
        rows.push_back(row);
      }
    }
    STARBIT_ASSIGN_OR_RETURN(const std::optional<NoCells> stop,
                             feeder.Run(rows, CellFeeder::Feed::kAddAsStored, most_cells));
    if (stop) return *stop;
  }
  return feeder.cells().Finish().cells;
}

StatusOr<PartIndex> Build(const Snapshot& snapshot, const Table& table, const Part& part,
                          const AggregateIndex& index, NewFiles& files, const WorkContext& work) {
  PartIndex built{index.id};
  if (MostCells(part) == 0) return built;
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> deleted, snapshot.DeletedRows(part));
  STARBIT_ASSIGN_OR_RETURN(const auto computed,
                           Compute(snapshot, table, part, index, deleted, MostCells(part), work));
  const auto* cells = std::get_if<Chunk>(&computed);
  if (cells == nullptr || cells->bytes() > kMaxBlockBytes / 2) {
    built.no_cells = cells == nullptr ? std::get<NoCells>(computed) : NoCells::kTooMany;
    return built;
  }
  SectionData section;
  section.root.Varint(deleted.size());
  if (!deleted.empty()) section.root.String(MakeBitmap(deleted));
  for (const Vector& column : cells->columns) section.root.WriteVector(column);
  const auto file = files.Create(FileKind::kIndex);
  STARBIT_RETURN_IF_ERROR(file->Add(index.id, std::move(section), work.cancellation));
  STARBIT_ASSIGN_OR_RETURN(built.file, file->Finish());
  built.cells = cells->rows;
  return built;
}

// Another processor may add floating-point numbers in another order.
bool AreAlike(const Value& a, const Value& b) {
  constexpr double kTolerance = 1e-9;
  return CompareValues(a, b) == 0 ||
         (a.type().is_floating() && a.is_null() == b.is_null() &&
          std::abs(a.As<double>() - b.As<double>()) <= kTolerance * std::abs(a.As<double>()));
}

bool AreAlike(const Chunk& a, const Chunk& b) {
  for (size_t i = 0; a.rows == b.rows && i < a.columns.size(); ++i) {
    for (size_t row = 0; row < a.rows; ++row) {
      if (!AreAlike(a.columns[i].Get(row), b.columns[i].Get(row))) return false;
    }
  }
  return a.rows == b.rows;
}

}  // namespace

StatusOr<StoredCells> StoredCells::Read(const Snapshot& snapshot, const Table& table,
                                        const Part& part, const AggregateIndex& index,
                                        const CellLayout& layout) {
  const PartIndex& listed = part.index(index.id);
  STARBIT_ASSIGN_OR_RETURN(const Section section, snapshot.OpenIndexSection(part, index.id));
  STARBIT_ASSIGN_OR_RETURN(const BlockData root, section.ReadRoot());
  ByteReader in(root.bytes);
  StoredCells stored{{.rows = listed.cells}};
  if (const uint32_t deleted = in.Bounded(part.deleted_rows); deleted > 0) {
    const std::string_view bitmap = in.String();
    in.Expect(IsValidBitmap(bitmap, deleted, part.rows));
    if (in.ok()) BitmapView(bitmap.data()).AppendRows(stored.left_out);
  }
  std::vector<Vector> shapes;
  for (const ColumnId column : layout.key_columns)
    shapes.emplace_back(table.schema.column(column).type, 0);
  shapes.resize(layout.first_states[0], Vector(TypeId::kBigInt, 0));
  GroupStates(layout.aggregates).Export({0}, shapes);
  for (const Vector& shape : shapes) {
    const Vector& column = stored.cells.columns.emplace_back(in.ReadVector());
    in.Expect(column.type() == shape.type() && column.size() == listed.cells);
  }
  for (size_t i = 0; in.ok() && i < layout.attributes.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(const auto reader,
                             IndexReader::Open(snapshot, part, layout.attributes[i]->schema.id));
    const Vector& entries = stored.cells.columns[layout.first_attribute() + i];
    for (const uint64_t entry : std::span(entries.data<uint64_t>(), entries.size()))
      in.Expect(entry < reader->value_count() + Postings::kSpecialEntries);
  }
  if (!in.ok()) return section.Damaged("the cells of an index are malformed");
  return stored;
}

Status BuildMissingCells(const Snapshot& snapshot, const Table& table, std::span<Part> parts,
                         NewFiles& files, const WorkContext& work) {
  struct Task {
    Part* part;
    const AggregateIndex* index;
    PartIndex built = {};
  };
  std::vector<Task> tasks;
  for (const AggregateIndex& index : table.aggregates) {
    for (Part& part : parts) {
      if (std::ranges::count(part.indexes, index.id, &PartIndex::index) == 0)
        tasks.push_back({&part, &index});
    }
  }
  if (tasks.empty()) return OkStatus();
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(tasks.size(), [&](size_t i, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(tasks[i].built,
                             Build(snapshot, table, *tasks[i].part, *tasks[i].index, files, work));
    return OkStatus();
  }));
  for (const Task& task : tasks) task.part->indexes.push_back(task.built);
  return OkStatus();
}

Status CheckCells(const Snapshot& snapshot, const Table& table, const Part& part,
                  const AggregateIndex& index, const WorkContext& work) {
  if (part.index(index.id).cells == 0) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const StoredCells stored,
                           StoredCells::Read(snapshot, table, part, index, {table, index}));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> deleted, snapshot.DeletedRows(part));
  STARBIT_ASSIGN_OR_RETURN(const auto computed, Compute(snapshot, table, part, index,
                                                        stored.left_out, stored.cells.rows, work));
  const auto* cells = std::get_if<Chunk>(&computed);
  if (cells == nullptr && std::get<NoCells>(computed) == NoCells::kTooLittleMemory) {
    return absl::ResourceExhaustedError(
        StrCat("not enough memory to check index ", QuoteName(index.name)));
  }
  if (cells != nullptr && AreAlike(*cells, stored.cells) &&
      std::ranges::includes(deleted, stored.left_out)) {
    return OkStatus();
  }
  return DataLoss(snapshot.directory().files->PathOf(part.index(index.id).file.name),
                  " is wrong: index ", QuoteName(index.name), " differs from a recomputation");
}

}  // namespace starbit
