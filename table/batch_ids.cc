#include "table/batch_ids.h"

#include <algorithm>

namespace starbit {
namespace {

constexpr uint32_t kBatchIdsSectionKey = 0;

}  // namespace

StatusOr<std::vector<std::string>> ReadBatchIds(const Snapshot& snapshot, const Table& table) {
  std::vector<std::string> ids;
  if (!table.batch_ids.exists()) return ids;
  STARBIT_ASSIGN_OR_RETURN(const Section section,
                           snapshot.OpenSection(table.batch_ids, kBatchIdsSectionKey));
  STARBIT_ASSIGN_OR_RETURN(const BlockData root, section.ReadRoot());
  ByteReader in(root.bytes);
  while (!in.rest().empty()) ids.emplace_back(in.String());
  if (!in.ok()) return section.Damaged("its batch ids are malformed");
  return ids;
}

StatusOr<bool> AddBatchId(Edit& edit, TableId table, std::string_view id) {
  Table& loaded = edit.after.MutableTable(table);
  STARBIT_ASSIGN_OR_RETURN(const auto ids, ReadBatchIds(edit.before, loaded));
  if (std::find(ids.begin(), ids.end(), id) != ids.end()) {
    if (!edit.removed_from.contains(table)) return false;
    edit.forbids_commit = true;
    return FailedPrecondition(
        "batch ", QuoteString(id), " was loaded before and would be skipped, ",
        "but this transaction has removed rows of ", QuoteName(loaded.schema.name),
        " and so cannot commit", Remedy("to load it again, give it a new batch id"));
  }

  SectionData section;
  for (const std::string& earlier : ids) section.root.String(earlier);
  section.root.String(id);
  const auto file = edit.files.Create(FileKind::kBatchIds);
  STARBIT_RETURN_IF_ERROR(file->Add(kBatchIdsSectionKey, std::move(section)));
  STARBIT_ASSIGN_OR_RETURN(loaded.batch_ids, file->Finish());
  edit.changed = true;
  return true;
}

void ForgetBatchIds(Edit& edit, TableId table) {
  FileRef& ids = edit.after.MutableTable(table).batch_ids;
  edit.changed |= ids.exists();
  ids = {};
}

}  // namespace starbit
