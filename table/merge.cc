#include "table/merge.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "joinindex/table_diff.h"
#include "table/part_writer.h"

namespace starbit {
namespace {

constexpr int kMostLostRaces = 8;

// The position in `table` of a part that is `input` with the same index files.
std::optional<size_t> FindUnchanged(const Table& table, const Part& input) {
  const auto same_index = [](const PartIndex& a, const PartIndex& b) {
    return a.index == b.index && a.file.name == b.file.name;
  };
  for (size_t i = 0; const Part& part : table.parts) {
    if (part.file.name == input.file.name && part.moved_rows == input.moved_rows &&
        std::equal(part.indexes.begin(), part.indexes.end(), input.indexes.begin(),
                   input.indexes.end(), same_index)) {
      return i;
    }
    ++i;
  }
  return std::nullopt;
}

class ChoreRun {
 public:
  ChoreRun(const Snapshot& snapshot, TableId table, const Chore& chore, NewFiles& files)
      : snapshot_(snapshot),
        table_(snapshot.manifest().table(table)),
        chore_(chore),
        files_(files) {}

  Status Write(const WorkContext& work) {
    if (!chore_.is_merge()) {
      output_ = InputPart(0);
      for (const IndexId index : chore_.stale_cells) output_->DropIndex(index);
      return BuildIndexes(snapshot_, table_, {&*output_, 1}, chore_.stale_indexes, files_, work);
    }
    STARBIT_RETURN_IF_ERROR(WriteOutput(work));
    if (!output_) return OkStatus();
    return BuildIndexes(snapshot_, table_, {&*output_, 1}, table_.indexes, files_, work);
  }

  uint64_t output_id() const { return output_ ? output_->file.name.id : 0; }

  // Leaves `edit` unchanged if the inputs are not as they were.
  Status Install(Edit& edit) {
    const Table* newest = edit.before.manifest().FindTable(table_.id);
    std::vector<size_t> positions;
    for (const size_t i : chore_.parts) {
      const auto position =
          newest == nullptr ? std::nullopt : FindUnchanged(*newest, table_.parts[i]);
      if (!position) return OkStatus();
      positions.push_back(*position);
    }
    if (!chore_.is_merge()) {
      // The rows are the same, so images of the table stay good.
      edit.changed = true;
      Table& table = edit.after.MutableTable(table_.id);
      Part& part = table.parts.Mutable(positions[0]);
      part.indexes = output_->indexes;
      part.has_strays |= chore_.leaves_strays;
      TrimLogs(table);
      return OkStatus();
    }
    std::optional<Part> output = output_;
    if (output) {
      STARBIT_ASSIGN_OR_RETURN(const auto deleted,
                               RowsDeletedMeanwhile(edit.before, *newest, positions));
      STARBIT_RETURN_IF_ERROR(DeleteRows(edit.before, *output, deleted, edit.files));
    }
    Table& table = edit.Rearrange(table_.id);
    for (size_t i = 0; i < positions.size(); ++i) {
      STARBIT_RETURN_IF_ERROR(DeleteTakenRows(edit, SliceOf(i), table.parts.Mutable(positions[i])));
    }
    if (output) table.parts.Insert(positions[0], std::span(&*output, 1));
    DropEmptyParts(table);
    return OkStatus();
  }

 private:
  const Part& InputPart(size_t input) const { return table_.parts[chore_.parts[input]]; }
  RowSlice SliceOf(size_t input) const {
    return {InputPart(input).moved_rows, chore_.EndOf(input, table_)};
  }

  // Writes nothing if no row is live.
  Status WriteOutput(const WorkContext& work) {
    std::vector<ColumnId> ids;
    for (const ColumnSchema& column : table_.schema.columns) ids.push_back(column.id);
    uint32_t rows = 0;
    uint32_t level = InputPart(0).level;
    PartShape shape;
    for (size_t i = 0; i < chore_.parts.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(const auto live, snapshot_.LiveRows(InputPart(i), SliceOf(i)));
      first_sources_.push_back(std::exchange(rows, rows + live.size()));
      level = std::min(level, InputPart(i).level);
      if (live.empty()) continue;
      STARBIT_ASSIGN_OR_RETURN(const auto columns,
                               snapshot_.OpenColumns(table_, InputPart(i), ids));
      shape.Add(columns, SliceOf(i));
    }
    if (rows == 0) return OkStatus();
    const auto read = [&](const ColumnSchema& column) -> StatusOr<std::vector<Vector>> {
      std::vector<Vector> pieces;
      for (size_t i = 0; i < chore_.parts.size(); ++i) {
        if (SliceOf(i).size() == 0) continue;
        STARBIT_ASSIGN_OR_RETURN(
            pieces.emplace_back(),
            snapshot_.ReadLive(table_, InputPart(i), column.id, SliceOf(i), work.cancellation));
      }
      return pieces;
    };
    STARBIT_ASSIGN_OR_RETURN(WrittenPart written,
                             WritePart(snapshot_, table_, rows, shape, read, files_, work));
    output_ = std::move(written.part);
    output_->partition = InputPart(0).partition;
    output_->level = level + (chore_.redistributes ? 1 : 0);
    order_ = std::move(written.order);
    return OkStatus();
  }

  // As ascending rows of the output.
  StatusOr<std::vector<uint32_t>> RowsDeletedMeanwhile(const Snapshot& now, const Table& newest,
                                                       std::span<const size_t> positions) const {
    std::vector<bool> is_deleted;  // By source row.
    for (size_t i = 0; i < positions.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(const auto rows,
                               NewlyDeletedRows(now, InputPart(i), newest.parts[positions[i]]));
      if (rows.empty()) continue;
      is_deleted.resize(output_->rows);
      STARBIT_ASSIGN_OR_RETURN(const auto taken, snapshot_.LiveRows(InputPart(i), SliceOf(i)));
      for (const uint32_t row : rows) {
        if (row >= SliceOf(i).end) break;
        is_deleted[first_sources_[i] + (std::ranges::lower_bound(taken, row) - taken.begin())] =
            true;
      }
    }
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < is_deleted.size(); ++row) {
      if (is_deleted[order_.empty() ? row : order_[row]]) rows.push_back(row);
    }
    return rows;
  }

  static Status DeleteTakenRows(Edit& edit, RowSlice slice, Part& part) {
    if (slice.end == part.rows) {
      part.deleted_rows = part.rows;
      return OkStatus();
    }
    part.moved_rows = slice.end;
    STARBIT_ASSIGN_OR_RETURN(const auto live, edit.before.LiveRows(part, slice));
    return DeleteRows(edit.before, part, live, edit.files);
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const Chore& chore_;
  NewFiles& files_;
  std::optional<Part> output_;
  std::vector<uint32_t> order_;          // As in WrittenPart.
  std::vector<uint32_t> first_sources_;  // Where each input's live rows begin among those of all.
};

}  // namespace

StatusOr<std::optional<uint64_t>> RunChore(Snapshot snapshot, TableId table, const Chore& chore,
                                           const WorkContext& work, BeginTransaction begin) {
  // Declared first, so that its clean-up runs when the inputs are no longer pinned here.
  std::unique_ptr<Transaction> transaction;
  const Snapshot pinned = std::move(snapshot);
  NewFiles files(pinned);
  ChoreRun run(pinned, table, chore, files);
  Status status = CatchExceptions([&]() -> Status {
    STARBIT_RETURN_IF_ERROR(run.Write(work));
    return files.Sync(work.cancellation);
  });
  // What it wrote stays good when another writer comes first, and is installed again.
  for (int races = 0; status.ok() && races < kMostLostRaces; ++races) {
    transaction.reset();
    status = CatchExceptions([&]() -> Status {
      STARBIT_ASSIGN_OR_RETURN(transaction, begin());
      return transaction->Apply(work, [&](Edit& edit) { return run.Install(edit); });
    });
    if (!status.ok() || !transaction->has_changes()) break;
    const Status committed = transaction->Commit();
    if (IsLostRace(committed)) continue;
    STARBIT_RETURN_IF_ERROR(committed);
    return run.output_id();
  }
  files.RemoveFrom(0);
  STARBIT_RETURN_IF_ERROR(status);
  return std::nullopt;
}

Status RunChoreWithin(Edit& edit, TableId table, const Chore& chore) {
  ChoreRun run(edit.before, table, chore, edit.files);
  STARBIT_RETURN_IF_ERROR(run.Write(edit.work));
  return run.Install(edit);
}

}  // namespace starbit
