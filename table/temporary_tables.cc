#include "table/temporary_tables.h"

#include <utility>

#include "table/merge.h"
#include "table/merge_policy.h"

namespace starbit {

Snapshot TemporaryTables::LayOver(Snapshot stored) const {
  if (empty()) return stored;
  Manifest both = stored.manifest();
  for (const Table& table : manifest_.tables) both.tables.Append(table);
  for (const View& view : manifest_.views) both.views.Append(view);
  for (const Sequence& sequence : manifest_.sequences) both.sequences.Append(sequence);
  return stored.ExtendedTo(std::move(both));
}

Status TemporaryTables::Apply(const Snapshot& stored, const WorkContext& work,
                              absl::FunctionRef<Status(Edit&)> statement) {
  constexpr Version kChangesBetweenMerges = 16;
  STARBIT_RETURN_IF_ERROR(Change(stored, work, statement));
  if (manifest_.version % kChangesBetweenMerges == 0) Merge(stored, work);
  return OkStatus();
}

void TemporaryTables::Merge(const Snapshot& stored, const WorkContext& work) {
  for (size_t i = 0; i < manifest_.tables.size();) {
    const Snapshot own = stored.With(manifest_);
    const Table& table = own.manifest().tables[i];
    const auto chore = PickMergeOfNewParts(own, table, /*base=*/0, work.memory);
    const auto merge = [&](Edit& edit) { return RunChoreWithin(edit, table.id, *chore); };
    if (!chore || !Change(stored, work, merge).ok()) ++i;
  }
}

Status TemporaryTables::Change(const Snapshot& stored, const WorkContext& work,
                               absl::FunctionRef<Status(Edit&)> statement) {
  const Snapshot before = stored.With(manifest_);
  NewFiles files(before, &work);
  Edit edit{before, manifest_, files, nullptr, work};
  ++edit.after.version;
  STARBIT_RETURN_IF_ERROR(CatchExceptions([&] { return statement(edit); }));
  STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
  const DelayFork delay;  // A child takes them over.
  if (edit.changed) manifest_ = std::move(edit.after);
  return OkStatus();
}

}  // namespace starbit
