#include "joinindex/image_source.h"

#include <algorithm>
#include <iterator>

#include <absl/container/flat_hash_map.h>

namespace starbit {
namespace {

// The rows in `earlier` that are not in `now`. Either may be null.
std::vector<uint32_t> RevivedRows(const Deletions* earlier, const Deletions* now) {
  std::vector<uint32_t> revived;
  if (earlier == nullptr || earlier == now) return revived;
  std::vector<uint32_t> were_deleted;
  std::vector<uint32_t> are_deleted;
  earlier->view().AppendRows(were_deleted);
  if (now != nullptr) now->view().AppendRows(are_deleted);
  std::set_difference(were_deleted.begin(), were_deleted.end(), are_deleted.begin(),
                      are_deleted.end(), std::back_inserter(revived));
  return revived;
}

}  // namespace

StatusOr<ImageSource> ImageSource::Of(const Snapshot& snapshot, const Table& table,
                                      std::span<const ColumnId> columns) {
  ImageSource source;
  for (const ColumnId column : columns) source.columns_.push_back(table.schema.column(column));
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(auto deletions, snapshot.OpenDeletions(part));
    source.parts_.push_back({part.file.name.id, std::move(deletions)});
  }
  source.live_rows_ = table.live_rows();
  return source;
}

// After a rollback, an id may go to a column with another type or default.
bool ImageSource::HasSameColumns(const ImageSource& other) const {
  return std::equal(columns_.begin(), columns_.end(), other.columns_.begin(), other.columns_.end(),
                    [](const ColumnSchema& a, const ColumnSchema& b) {
                      return a.id == b.id && a.type == b.type && a.default_value == b.default_value;
                    });
}

StatusOr<std::optional<RowsByPart>> ImageSource::RowsAddedTo(const ImageSource& base,
                                                             const Snapshot& snapshot,
                                                             const Table& table) {
  if (!HasSameColumns(base)) return std::nullopt;
  absl::flat_hash_map<uint64_t, const Deletions*> known;
  for (const PartState& part : base.parts_) known[part.file_id] = part.deletions.get();

  RowsByPart added;
  uint64_t patched_rows = base.patched_rows_;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = table.parts[i];
    std::vector<uint32_t> rows;
    if (const auto found = known.find(parts_[i].file_id); found != known.end()) {
      rows = RevivedRows(found->second, parts_[i].deletions.get());
    } else {
      STARBIT_ASSIGN_OR_RETURN(rows, snapshot.LiveRows(part));
    }
    patched_rows += rows.size();
    if (!rows.empty()) added.emplace_back(&part, std::move(rows));
  }
  if (2 * patched_rows >= live_rows_ || 2 * live_rows_ < base.live_rows_) return std::nullopt;
  patched_rows_ = patched_rows;
  return added;
}

}  // namespace starbit
