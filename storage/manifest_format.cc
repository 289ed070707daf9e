#include "storage/manifest_format.h"

#include <bit>
#include <type_traits>

#include "base/bytes.h"
#include "storage/block.h"

namespace starbit {
namespace {

constexpr std::string_view kMagic = "STARBIT\n";

// The layout is written once, as Fields functions that both Encoder and Decoder walk.
void Fields(auto& io, FileName& name) {
  io(name.kind, name.creator, name.id);
  io.Expect(name.kind <= FileKind::kTemporary);
}
void Fields(auto& io, FileRef& file) {
  io(file.name, file.bytes, file.footer_bytes, file.footer_checksum, file.checksum);
  io.Expect(file.footer_bytes <= file.bytes);
}
class Encoder {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (Put(values), ...);
  }
  void Flags(bool first, bool second) { out.Varint((first ? 1 : 0) | (second ? 2 : 0)); }
  void Expect(bool /*condition*/) {}

  ByteWriter out;

 private:
  void Put(const std::string& text) { out.String(text); }
  void Put(Type type) { out.WriteType(type); }
  void Put(const Value& value) { out.WriteValue(value); }
  // A part's indexes mostly share a file, which is spelled out once.
  void Put(const FileRef& file) {
    const bool repeats = file.name == last_file_;
    Put(repeats);
    if (!repeats) Fields(*this, const_cast<FileRef&>(file));
    last_file_ = file.name;
  }
  void Put(const ExprPtr& expr) {
    Put(expr != nullptr);
    if (expr != nullptr) WriteExpr(*expr, out);
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    out.Varint(items.size());
    for (const T& item : items) Put(item);
  }
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_class_v<T>) {
      Fields(*this, const_cast<T&>(value));
    } else {
      out.Varint(static_cast<uint64_t>(value));
    }
  }

  FileName last_file_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : in(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (Get(values), ...);
  }
  void Flags(bool& first, bool& second) {
    const unsigned bits = in.Bounded(3U);
    first = (bits & 1) != 0;
    second = (bits & 2) != 0;
  }
  void Expect(bool condition) { in.Expect(condition); }

  ByteReader in;

 private:
  void Get(std::string& text) { text = in.String(); }
  void Get(Type& type) { type = in.ReadType(); }
  void Get(Value& value) { value = in.ReadValue(); }
  void Get(FileRef& file) {
    if (!in.Bounded(true)) Fields(*this, last_file_);
    file = last_file_;
  }
  void Get(ExprPtr& expr) { expr = in.Bounded(true) ? ReadExpr(in) : nullptr; }
  template <typename T>
  void Get(std::vector<T>& items) {
    items.resize(in.Count());
    for (T& item : items) Get(item);
  }
  template <typename T>
  void Get(T& value) {
    if constexpr (std::is_class_v<T>) {
      Fields(*this, value);
    } else {
      value = static_cast<T>(in.Varint());
    }
  }

  FileRef last_file_;
};

void Fields(auto& io, ColumnSchema& column) {
  io(column.id, column.name, column.type);
  io.Flags(column.not_null, column.defaults_to_now);
  io(column.max_characters, column.codec.kind, column.codec.level, column.default_value);
  io.Expect(column.codec.kind <= Codec::Kind::kDefault);
}
void Fields(auto& io, TableSchema& schema) {
  io(schema.name, schema.columns, schema.primary_key, schema.unique_keys, schema.sort_key,
     schema.partition_by);
}
void Fields(auto& io, JoinHop& hop) { io(hop.foreign_key, hop.dimension); }
void Fields(auto& io, LogEntry& entry) { io(entry.version, entry.file, entry.keys); }
void Fields(auto& io, Index& index) {
  io(index.schema.id, index.schema.name, index.schema.path, index.schema.column, index.log);
}
void Fields(auto& io, PartIndex& index) { io(index.index, index.file, index.built); }
void Fields(auto& io, Part& part) {
  io(part.file, part.rows, part.deleted_rows, part.granule_rows, part.memory_bytes, part.deletions,
     part.partition, part.indexes);
  io.Expect(part.deleted_rows < part.rows && std::has_single_bit(part.granule_rows));
}
void Fields(auto& io, Table& table) {
  io(table.id, table.schema, table.next_column_id, table.modified, table.content_id, table.parts,
     table.indexes, table.batch_ids);
}
void Fields(auto& io, View& view) { io(view.name, view.column_names, view.sql); }

void Fields(auto& io, RetiredFile& file) { io(file.name, file.last); }
void Fields(auto& io, Manifest& manifest) {
  io(manifest.database_id, manifest.is_replica, manifest.version, manifest.next_id, manifest.tables,
     manifest.views, manifest.retired);
}

}  // namespace

std::string EncodeManifest(const Manifest& manifest) {
  Encoder encoder;
  encoder(manifest);
  ByteWriter file;
  file.Raw(kMagic);
  file.Fixed(kFormatVersion);
  file.Fixed(Checksum(encoder.out.bytes()));
  file.Raw(encoder.out.bytes());
  return file.Finish();
}

StatusOr<Manifest> DecodeManifest(std::string_view bytes, const std::string& path) {
  ByteReader header(bytes);
  const bool has_magic = header.Raw(kMagic.size()) == kMagic;
  const auto format = header.Fixed<uint32_t>();
  const auto checksum = header.Fixed<uint64_t>();
  if (!has_magic || !header.ok() || format == 0) {
    return DataLoss(path, " is damaged: it does not begin as a Starbit manifest does");
  }
  if (format > kFormatVersion) {
    return FailedPrecondition(path, " has format version ", format,
                              ", but this Starbit reads versions up to ", kFormatVersion,
                              "; use a newer release");
  }
  if (Checksum(header.rest()) != checksum) return DataLoss(path, " is damaged: checksum mismatch");
  Decoder decoder(header.rest());
  Manifest manifest;
  decoder(manifest);
  if (!decoder.in.ok() || !decoder.in.rest().empty()) {
    return DataLoss(path, " is damaged: its contents are malformed");
  }
  return manifest;
}

StatusOr<Manifest> ReadManifest(ReadableFile& file, const std::string& path) {
  STARBIT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(file));
  return DecodeManifest(bytes, path);
}

}  // namespace starbit
