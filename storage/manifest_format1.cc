// The manifest of format 1, whose fields have no tags. It is only ever read.

#include <type_traits>

#include "base/bytes.h"
#include "storage/manifest_fields.h"
#include "storage/manifest_format.h"

namespace starbit {
namespace {

class Format1Decoder {
 public:
  explicit Format1Decoder(ByteReader& in) : in_(in) {}

  template <typename... Values>
  void Read(Values&... values) {
    ((Get(values), in_.Expect(manifest_fields::IsSound(values))), ...);
  }

 private:
  void Get(Manifest& manifest) {
    Read(manifest.database_id, manifest.is_replica, manifest.version, manifest.next_id,
         manifest.tables, manifest.views, manifest.retired);
  }
  void Get(Table& table) {
    Read(table.id, table.schema, table.next_column_id, table.modified, table.content_id,
         table.parts, table.indexes, table.batch_ids);
  }
  void Get(TableSchema& schema) {
    Read(schema.name, schema.columns, schema.primary_key, schema.unique_keys, schema.sort_key,
         schema.partition_by);
  }
  void Get(ColumnSchema& column) {
    Read(column.id, column.name, column.type);
    const unsigned flags = in_.Bounded(3U);
    column.not_null = (flags & 1) != 0;
    column.defaults_to_now = (flags & 2) != 0;
    Read(column.max_characters, column.codec, column.default_value);
  }
  void Get(Codec& codec) { Read(codec.kind, codec.level); }
  void Get(Part& part) {
    Read(part.file, part.rows, part.deleted_rows, part.granule_rows, part.memory_bytes,
         part.deletions, part.partition, part.indexes);
  }
  void Get(PartIndex& index) { Read(index.index, index.file, index.built); }
  void Get(Index& index) {
    Read(index.schema.id, index.schema.name, index.schema.path, index.schema.column, index.log);
  }
  void Get(JoinHop& hop) { Read(hop.foreign_key, hop.dimension); }
  void Get(LogEntry& entry) { Read(entry.version, entry.file, entry.keys); }
  void Get(View& view) { Read(view.name, view.column_names, view.sql); }
  void Get(RetiredFile& file) { Read(file.name, file.last); }
  void Get(FileName& name) { Read(name.kind, name.creator, name.id); }
  void Get(FileRef& file) {
    FileRef& last = last_file_;
    const bool repeats = in_.Bounded(true);
    if (!repeats)
      Read(last.name, last.bytes, last.footer_bytes, last.footer_checksum, last.checksum);
    file = last;
  }

  void Get(std::string& text) { text = in_.String(); }
  void Get(Type& type) { type = in_.ReadType(); }
  void Get(Value& value) { value = in_.ReadValue(); }
  void Get(ExprPtr& expr) { expr = in_.Bounded(true) ? ReadExpr(in_) : nullptr; }
  template <typename T>
  void Get(std::vector<T>& items) {
    items.resize(in_.Count());
    for (T& item : items) Read(item);
  }
  template <typename T>
  void Get(SharedList<T>& list) {
    std::vector<T> items;
    Get(items);
    list = SharedList<T>(items);
  }
  template <typename T>
  void Get(T& number) {
    number = static_cast<T>(in_.Varint());
  }

  ByteReader& in_;
  FileRef last_file_;
};

}  // namespace

StatusOr<Manifest> DecodeFormat1(std::string_view record, const std::string& path) {
  ByteReader in(record);
  Manifest manifest;
  Format1Decoder(in).Read(manifest);
  if (in.ok() && in.rest().empty()) return manifest;
  return Damaged(path, "its contents are malformed");
}

}  // namespace starbit
