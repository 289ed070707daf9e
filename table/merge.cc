#include "table/merge.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "joinindex/table_diff.h"
#include "table/part_writer.h"

namespace starbit {
namespace {

// The position in `table` of a part that is `input` with the same index files.
std::optional<size_t> FindUnchanged(const Table& table, const Part& input) {
  const auto same_index = [](const PartIndex& a, const PartIndex& b) {
    return a.index == b.index && a.file.name == b.file.name;
  };
  for (size_t i = 0; const Part& part : table.parts) {
    if (part.file.name == input.file.name &&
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
    const Part& first = table_.parts[chore_.parts[0]];
    if (!is_merge()) {
      outputs_ = {first};
      return BuildIndexes(snapshot_, table_, outputs_, chore_.stale_indexes, files_, work);
    }
    for (const RowSlice slice : chore_.slices)
      STARBIT_RETURN_IF_ERROR(WriteOutput({{&first, slice}}, work));
    if (chore_.slices.empty()) {
      std::vector<Input> inputs;
      for (const size_t i : chore_.parts)
        inputs.push_back({&table_.parts[i], {0, table_.parts[i].rows}});
      STARBIT_RETURN_IF_ERROR(WriteOutput(inputs, work));
    }
    return BuildIndexes(snapshot_, table_, outputs_, table_.indexes, files_, work);
  }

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
    if (!is_merge()) {
      // The rows are the same, so images of the table stay good.
      edit.changed = true;
      Table& table = edit.after.MutableTable(table_.id);
      table.parts.Mutable(positions[0]).indexes = outputs_[0].indexes;
      TrimLogs(table);
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(const auto deleted,
                             RowsDeletedMeanwhile(edit.before, *newest, positions));
    RowSpan rest = deleted;
    uint32_t first = 0;
    for (size_t i = 0; i < outputs_.size(); first += outputs_[i++].rows) {
      const size_t count = std::ranges::lower_bound(rest, first + outputs_[i].rows) - rest.begin();
      STARBIT_RETURN_IF_ERROR(DeleteRows(edit.before, outputs_[i],
                                         RowsOfOutput(i, first, rest.first(count)), edit.files));
      rest = rest.subspan(count);
    }
    Table& table = edit.Rearrange(table_.id);
    for (const size_t i : positions) table.parts.Mutable(i).deleted_rows = table.parts[i].rows;
    table.parts.Insert(positions[0], outputs_);
    DropEmptyParts(table);
    return OkStatus();
  }

 private:
  struct Input {
    const Part* part;
    RowSlice slice;
  };

  bool is_merge() const { return chore_.stale_indexes.empty(); }

  Status WriteOutput(const std::vector<Input>& inputs, const WorkContext& work) {
    std::vector<ColumnId> ids;
    for (const ColumnSchema& column : table_.schema.columns) ids.push_back(column.id);
    uint32_t rows = 0;
    PartShape shape;
    for (const auto& [part, slice] : inputs) {
      STARBIT_ASSIGN_OR_RETURN(const auto live, snapshot_.LiveRows(*part, slice));
      rows += live.size();
      STARBIT_ASSIGN_OR_RETURN(const auto columns, snapshot_.OpenColumns(table_, *part, ids));
      shape.Add(columns, slice);
    }
    if (rows == 0) return OkStatus();
    const auto read = [&](const ColumnSchema& column) -> StatusOr<std::vector<Vector>> {
      std::vector<Vector> pieces;
      for (const auto& [part, slice] : inputs) {
        STARBIT_ASSIGN_OR_RETURN(
            pieces.emplace_back(),
            snapshot_.ReadLive(table_, *part, column.id, slice, work.cancellation));
      }
      return pieces;
    };
    STARBIT_ASSIGN_OR_RETURN(WrittenPart written,
                             WritePart(snapshot_, table_, rows, shape, read, files_, work));
    written.part.partition = inputs[0].part->partition;
    outputs_.push_back(std::move(written.part));
    orders_.push_back(std::move(written.order));
    return OkStatus();
  }

  // As ascending positions among the inputs' live rows.
  StatusOr<std::vector<uint32_t>> RowsDeletedMeanwhile(const Snapshot& now, const Table& newest,
                                                       std::span<const size_t> positions) const {
    std::vector<uint32_t> sources;
    uint32_t first = 0;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Part& input = table_.parts[chore_.parts[i]];
      STARBIT_ASSIGN_OR_RETURN(const auto rows,
                               NewlyDeletedRows(now, input, newest.parts[positions[i]]));
      if (!rows.empty()) {
        STARBIT_ASSIGN_OR_RETURN(const auto gaps, snapshot_.DeletedRows(input));
        for (const uint32_t row : rows) {
          sources.push_back(first + row -
                            (std::lower_bound(gaps.begin(), gaps.end(), row) - gaps.begin()));
        }
      }
      first += input.live_rows();
    }
    return sources;
  }

  // The rows of an output that came from `sources`, given that its own begin at `first`.
  std::vector<uint32_t> RowsOfOutput(size_t output, uint32_t first, RowSpan sources) const {
    std::vector<uint32_t> rows;
    if (sources.empty()) return rows;
    const std::vector<uint32_t>& order = orders_[output];
    std::vector<bool> is_source(outputs_[output].rows);
    for (const uint32_t source : sources) is_source[source - first] = true;
    for (uint32_t row = 0; row < is_source.size(); ++row) {
      if (is_source[order.empty() ? row : order[row]]) rows.push_back(row);
    }
    return rows;
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const Chore& chore_;
  NewFiles& files_;
  std::vector<Part> outputs_;
  std::vector<std::vector<uint32_t>> orders_;  // For each, as in WrittenPart.
};

}  // namespace

Status RunChore(Snapshot snapshot, TableId table, const Chore& chore, const WorkContext& work,
                BeginTransaction begin) {
  // Declared first, so that its clean-up runs when the inputs are no longer pinned here.
  std::unique_ptr<Transaction> transaction;
  const Snapshot pinned = std::move(snapshot);
  NewFiles files(pinned);
  ChoreRun run(pinned, table, chore, files);
  Status status = CatchExceptions([&]() -> Status {
    STARBIT_RETURN_IF_ERROR(run.Write(work));
    STARBIT_RETURN_IF_ERROR(files.Sync(work.cancellation));
    STARBIT_ASSIGN_OR_RETURN(transaction, begin());
    return transaction->Apply(work, [&](Edit& edit) { return run.Install(edit); });
  });
  if (status.ok() && transaction->has_changes()) return transaction->Commit();
  files.RemoveFrom(0);
  return status;
}

Status RunChoreWithin(Edit& edit, TableId table, const Chore& chore) {
  ChoreRun run(edit.before, table, chore, edit.files);
  STARBIT_RETURN_IF_ERROR(run.Write(edit.work));
  return run.Install(edit);
}

}  // namespace starbit
