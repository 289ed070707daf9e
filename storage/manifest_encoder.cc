#include <algorithm>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "base/bytes.h"
#include "storage/manifest_fields.h"
#include "storage/manifest_format.h"

namespace starbit::manifest_fields {
namespace {

// Positions are those before the removals, and after the insertions. Each kind ascends.
class ListEdit {
 public:
  void Remove(size_t position) {
    removed_.Varint(position - std::exchange(last_removed_, position));
  }
  void Insert(size_t position, std::optional<size_t> earlier, std::string_view record) {
    inserted_.Varint(position - std::exchange(last_inserted_, position));
    inserted_.Varint(earlier ? *earlier + 1 : 0);
    inserted_.String(record);
  }

  bool WriteTo(ByteWriter& out) const {
    out.String(removed_.bytes());
    out.Raw(inserted_.bytes());
    return !removed_.bytes().empty() || !inserted_.bytes().empty();
  }

 private:
  ByteWriter removed_;
  ByteWriter inserted_;
  size_t last_removed_ = 0;
  size_t last_inserted_ = 0;
};

class EditEncoder {
 public:
  template <typename Record>
  std::string Difference(const Record& record, const Record& base) {
    ByteWriter out;
    const auto field = [&](uint64_t number, auto member, Need need = Need::kRequired) {
      ByteWriter value;
      if (!Put(record.*member, base.*member, value)) return;
      out.Varint(2 * number + (need == Need::kRequired ? 1 : 0));
      out.String(value.bytes());
    };
    Fields(field, Of<Record>());
    return out.Finish();
  }

 private:
  static void Write(Type type, ByteWriter& out) { out.WriteType(type); }
  static void Write(const std::string& text, ByteWriter& out) { out.String(text); }
  static void Write(const std::shared_ptr<const std::string>& bytes, ByteWriter& out) {
    out.Raw(*bytes);
  }
  static void Write(const ExprPtr& expr, ByteWriter& out) {
    if (expr != nullptr) WriteExpr(*expr, out);
  }
  template <typename T>
  static void Write(const std::vector<T>& items, ByteWriter& out) {
    out.Varint(items.size());
    for (const T& item : items) Write(item, out);
  }
  template <typename T>
  static void Write(const T& number, ByteWriter& out) {
    out.Varint(static_cast<uint64_t>(number));
  }

  // These return whether `value` differs from `base`.
  template <typename T>
  bool Put(const T& value, const T& base, ByteWriter& out) {
    if constexpr (IsRecord<T>) {
      out.Raw(Difference(value, base));
      return !out.bytes().empty();
    } else if constexpr (IsListOfRecords<T>) {
      return EditOf(value, base).WriteTo(out);
    } else {
      if (value == base) return false;
      Write(value, out);
      return true;
    }
  }

  static bool Put(const Value& value, const Value& base, ByteWriter& out) {
    ByteWriter earlier;
    earlier.WriteValue(base);
    out.WriteValue(value);
    return out.bytes() != earlier.bytes();
  }

  // A part's indexes mostly share a file, which an edit spells out once.
  bool Put(const FileRef& file, const FileRef& base, ByteWriter& out) {
    if (file.name == base.name) return false;
    const bool is_new = spelled_out_.insert(file.name.id).second;
    out.Raw(Difference(is_new ? file : FileRef{{.id = file.name.id}}, {}));
    return true;
  }

  template <typename T>
  ListEdit EditOf(const SharedList<T>& items, const SharedList<T>& base) {
    ListEdit edit;
    absl::flat_hash_map<decltype(KeyOf(std::declval<T>())), size_t> removed;
    for (const size_t position : base.NotSharedWith(items)) {
      edit.Remove(position);
      removed[KeyOf(base[position])] = position;
    }
    const T empty{};
    for (const size_t position : items.NotSharedWith(base)) {
      const auto earlier = removed.find(KeyOf(items[position]));
      if (earlier == removed.end()) {
        edit.Insert(position, std::nullopt, Difference(items[position], empty));
      } else {
        edit.Insert(position, earlier->second, Difference(items[position], base[earlier->second]));
      }
    }
    return edit;
  }

  template <typename T>
  ListEdit EditOf(const std::vector<T>& items, const std::vector<T>& base) {
    ListEdit edit;
    size_t next = 0;  // In `base`.
    for (size_t position = 0; position < items.size(); ++position) {
      size_t earlier = next;
      while (earlier < base.size() && KeyOf(base[earlier]) != KeyOf(items[position])) ++earlier;
      if (earlier == base.size()) {
        edit.Insert(position, std::nullopt, Difference(items[position], {}));
        continue;
      }
      while (next < earlier) edit.Remove(next++);
      if (const std::string changes = Difference(items[position], base[next]); !changes.empty()) {
        edit.Remove(next);
        edit.Insert(position, next, changes);
      }
      ++next;
    }
    while (next < base.size()) edit.Remove(next++);
    return edit;
  }

  absl::flat_hash_set<uint64_t> spelled_out_;
};

}  // namespace
}  // namespace starbit::manifest_fields

namespace starbit {

std::string EncodeEdit(const Manifest& base, const Manifest& next) {
  return manifest_fields::EditEncoder().Difference(next, base);
}

}  // namespace starbit
