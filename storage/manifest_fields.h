#pragma once

// The numbers of the manifest's fields. They are stored in database files: never change or reuse
// one, and never change a member's default, for which an absent field stands.

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "storage/manifest.h"

namespace starbit::manifest_fields {

// A reader refuses a database with a required field that it does not know. A skippable field names
// no file, and must stay harmless when an older writer drops it or changes the fields around it.
enum class Need : bool { kSkippable, kRequired };

template <typename Record>
using Of = std::type_identity<Record>;

// Each calls `field(number, member)`, with a Need if the field is not required.
void Fields(auto& field, Of<Manifest> /*record*/) {
  field(1, &Manifest::database_id);
  field(2, &Manifest::is_replica);
  field(3, &Manifest::version);
  field(4, &Manifest::next_id);
  field(5, &Manifest::tables);
  field(6, &Manifest::views);
  field(7, &Manifest::retired);
  field(8, &Manifest::inline_bytes, Need::kSkippable);
  field(9, &Manifest::schemas);
  field(10, &Manifest::sequences);
}

void Fields(auto& field, Of<Table> /*record*/) {
  field(1, &Table::id);
  field(2, &Table::schema);
  field(3, &Table::next_column_id);
  field(4, &Table::modified);
  field(5, &Table::content_id);
  field(6, &Table::parts);
  field(7, &Table::indexes);
  field(8, &Table::batch_ids);
  field(9, &Table::ordering);
  field(10, &Table::aggregates);
  field(11, &Table::former_name, Need::kSkippable);
}

void Fields(auto& field, Of<TableSchema> /*record*/) {
  field(1, &TableSchema::name);
  field(2, &TableSchema::columns);
  field(3, &TableSchema::primary_key);
  field(4, &TableSchema::unique_keys);
  field(5, &TableSchema::sort_key);
  field(6, &TableSchema::partition_by);
  field(7, &TableSchema::cluster_by);
  field(8, &TableSchema::schema_name);
  field(9, &TableSchema::comment, Need::kSkippable);
  field(10, &TableSchema::checks);
  field(11, &TableSchema::foreign_keys);
  field(12, &TableSchema::primary_key_name);
  field(13, &TableSchema::unique_key_names);
}

void Fields(auto& field, Of<CheckConstraint> /*record*/) {
  field(1, &CheckConstraint::name);
  field(2, &CheckConstraint::condition);
}

void Fields(auto& field, Of<ForeignKey> /*record*/) {
  field(1, &ForeignKey::name);
  field(2, &ForeignKey::columns);
  field(3, &ForeignKey::parent);
  field(4, &ForeignKey::parent_key);
  field(5, &ForeignKey::is_enforced);
}

void Fields(auto& field, Of<ClusterKey> /*record*/) {
  field(1, &ClusterKey::index);
  field(2, &ClusterKey::expr);
}

void Fields(auto& field, Of<ColumnSchema> /*record*/) {
  field(1, &ColumnSchema::id);
  field(2, &ColumnSchema::name);
  field(3, &ColumnSchema::type);
  field(4, &ColumnSchema::not_null);
  field(5, &ColumnSchema::max_characters);
  field(6, &ColumnSchema::codec);
  field(7, &ColumnSchema::default_value);
  field(8, &ColumnSchema::defaults_to_now);
  field(9, &ColumnSchema::defaults_to_uuid);
  field(10, &ColumnSchema::sequence);
  field(11, &ColumnSchema::identity);
  field(12, &ColumnSchema::backfill);
  field(13, &ColumnSchema::comment, Need::kSkippable);
}

void Fields(auto& field, Of<Codec> /*record*/) {
  field(1, &Codec::kind);
  field(2, &Codec::level);
}

void Fields(auto& field, Of<Part> /*record*/) {
  field(1, &Part::file);
  field(2, &Part::rows);
  field(3, &Part::deleted_rows);
  field(4, &Part::granule_rows);
  field(5, &Part::memory_bytes);
  field(6, &Part::deletions);
  field(7, &Part::partition);
  field(8, &Part::indexes);
  field(9, &Part::ordering);
  field(10, &Part::has_strays, Need::kSkippable);
  field(11, &Part::level, Need::kSkippable);
  field(12, &Part::moved_rows, Need::kSkippable);
}

void Fields(auto& field, Of<PartIndex> /*record*/) {
  field(1, &PartIndex::index);
  field(2, &PartIndex::file);
  field(3, &PartIndex::built);
  field(4, &PartIndex::has_codes);
  field(5, &PartIndex::cells);
  field(6, &PartIndex::no_cells);
}

void Fields(auto& field, Of<Index> /*record*/) {
  field(1, &Index::schema);
  field(2, &Index::log);
}

void Fields(auto& field, Of<IndexSchema> /*record*/) {
  field(1, &IndexSchema::id);
  field(2, &IndexSchema::name);
  field(3, &IndexSchema::path);
  field(4, &IndexSchema::column);
  field(5, &IndexSchema::is_inherited, Need::kSkippable);
}

void Fields(auto& field, Of<AggregateIndex> /*record*/) {
  field(1, &AggregateIndex::id);
  field(2, &AggregateIndex::name);
  field(3, &AggregateIndex::keys);
  field(4, &AggregateIndex::measures);
  field(5, &AggregateIndex::is_inherited, Need::kSkippable);
}

void Fields(auto& field, Of<Measure> /*record*/) {
  field(1, &Measure::kind);
  field(2, &Measure::argument);
}

void Fields(auto& field, Of<JoinHop> /*record*/) {
  field(1, &JoinHop::foreign_key);
  field(2, &JoinHop::dimension);
}

void Fields(auto& field, Of<LogEntry> /*record*/) {
  field(1, &LogEntry::version);
  field(2, &LogEntry::file);
  field(3, &LogEntry::keys);
}

void Fields(auto& field, Of<View> /*record*/) {
  field(1, &View::name);
  field(2, &View::column_names);
  field(3, &View::sql);
  field(4, &View::schema_name);
  field(5, &View::search_path);
  field(6, &View::comment, Need::kSkippable);
  field(7, &View::column_comments, Need::kSkippable);
}

void Fields(auto& field, Of<NamedSchema> /*record*/) {
  field(1, &NamedSchema::name);
  field(2, &NamedSchema::comment, Need::kSkippable);
}

void Fields(auto& field, Of<Sequence> /*record*/) {
  field(1, &Sequence::id);
  field(2, &Sequence::schema_name);
  field(3, &Sequence::name);
  field(4, &Sequence::start);
  field(5, &Sequence::increment);
  field(6, &Sequence::min);
  field(7, &Sequence::max);
  field(8, &Sequence::cycles);
  field(9, &Sequence::value);
  field(10, &Sequence::has_begun);
  field(11, &Sequence::owner);
}

void Fields(auto& field, Of<RetiredFile> /*record*/) {
  field(1, &RetiredFile::name);
  field(2, &RetiredFile::last);
}

void Fields(auto& field, Of<FileRef> /*record*/) {
  field(1, &FileRef::name);
  field(2, &FileRef::bytes);
  field(3, &FileRef::footer_bytes);
  field(4, &FileRef::footer_checksum);
  field(5, &FileRef::checksum);
  field(6, &FileRef::contents);
}

void Fields(auto& field, Of<FileName> /*record*/) {
  field(1, &FileName::kind);
  field(2, &FileName::creator);
  field(3, &FileName::id);
}

// What tells an item of a list from the others, so that a changed one is stored as a difference.
inline uint64_t KeyOf(const Table& table) { return table.id; }
inline uint64_t KeyOf(const ColumnSchema& column) { return column.id; }
inline uint64_t KeyOf(const ClusterKey& key) { return key.index; }
inline uint64_t KeyOf(const Part& part) { return part.file.name.id; }
inline uint64_t KeyOf(const PartIndex& index) { return index.index; }
inline uint64_t KeyOf(const Index& index) { return index.schema.id; }
inline uint64_t KeyOf(const AggregateIndex& index) { return index.id; }
inline uint64_t KeyOf(const Measure& measure) { return static_cast<uint64_t>(measure.kind); }
inline uint64_t KeyOf(const JoinHop& hop) { return hop.dimension; }
inline uint64_t KeyOf(const LogEntry& entry) { return entry.version; }
inline uint64_t KeyOf(const RetiredFile& file) { return file.name.id; }
inline std::string_view KeyOf(const View& view) { return view.name; }
inline std::string_view KeyOf(const NamedSchema& schema) { return schema.name; }
inline uint64_t KeyOf(const Sequence& sequence) { return sequence.id; }
inline std::string_view KeyOf(const CheckConstraint& check) { return check.name; }
inline uint64_t KeyOf(const ForeignKey& key) { return key.parent; }

template <typename T>
concept IsRecord = requires(int field) {
  Fields(field, Of<T>());
};
template <typename T>
concept IsListOfRecords = requires(T list) {
  KeyOf(list[0]);
};

// What a decoded record must meet.
inline bool IsSound(const auto& /*record*/) { return true; }
inline bool IsSound(const FileName& name) { return name.kind <= FileKind::kTemporary; }
inline bool IsSound(const Codec& codec) { return codec.kind <= Codec::Kind::kDefault; }
inline bool IsSound(const FileRef& file) {
  return file.footer_bytes <= file.bytes &&
         (!file.is_inline() || file.contents->size() == file.bytes);
}
inline bool IsSound(const ClusterKey& key) { return (key.index == 0) != (key.expr == nullptr); }
inline bool IsSound(const Measure& measure) {
  return measure.kind <= Measure::Kind::kMax && measure.argument != nullptr;
}
inline bool IsSound(const CheckConstraint& check) {
  return check.condition != nullptr && check.condition->type.id == TypeId::kBoolean;
}
inline bool IsSound(const ForeignKey& key) {
  return !key.columns.empty() && key.columns.size() == key.parent_key.size();
}
inline bool IsSound(const PartIndex& index) { return index.no_cells <= NoCells::kTooLittleMemory; }
inline bool IsSound(const Part& part) {
  return part.deleted_rows < part.rows && part.moved_rows <= part.deleted_rows &&
         std::has_single_bit(part.granule_rows);
}

}  // namespace starbit::manifest_fields
