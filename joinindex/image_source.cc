#include "joinindex/image_source.h"

#include <algorithm>
#include <iterator>

#include <absl/container/flat_hash_map.h>

namespace starbit {
namespace {

std::vector<uint32_t> ListDeletedRows(const std::shared_ptr<const Deletions>& deletions) {
  std::vector<uint32_t> rows;
  if (deletions != nullptr) deletions->view().AppendRows(rows);
  return rows;
}

}  // namespace

StatusOr<ImageSource> ImageSource::Of(const Snapshot& snapshot, const Table& table) {
  ImageSource source;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(auto deletions, snapshot.OpenDeletions(part));
    source.parts_.push_back(
        {part.file.name.id, part.rows, part.deletions.name.id, std::move(deletions)});
  }
  return source;
}

std::vector<ImageSource::PartChange> ImageSource::ChangesSince(const ImageSource& base) const {
  absl::flat_hash_map<uint64_t, size_t> unseen;
  for (size_t i = 0; i < base.parts_.size(); ++i) unseen[base.parts_[i].file_id] = i;
  std::vector<PartChange> changes;
  for (size_t i = 0; i < parts_.size(); ++i) {
    PartChange& change = changes.emplace_back(PartChange{std::nullopt, i});
    const auto kept = unseen.extract(parts_[i].file_id);
    if (kept.empty()) continue;
    change.was = kept.mapped();
    const PartState& earlier = base.parts_[kept.mapped()];
    if (earlier.deletions_id == parts_[i].deletions_id) continue;
    const std::vector<uint32_t> before = ListDeletedRows(earlier.deletions);
    const std::vector<uint32_t> now = ListDeletedRows(parts_[i].deletions);
    std::ranges::set_difference(now, before, std::back_inserter(change.deleted));
    std::ranges::set_difference(before, now, std::back_inserter(change.revived));
  }
  for (const auto& [file, position] : unseen) changes.push_back({position, std::nullopt});
  std::rotate(changes.begin(), changes.begin() + std::ssize(parts_), changes.end());
  return changes;
}

}  // namespace starbit
