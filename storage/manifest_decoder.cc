#include <optional>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "base/bytes.h"
#include "storage/manifest_fields.h"
#include "storage/manifest_format.h"

namespace starbit::manifest_fields {
namespace {

template <typename T>
void EraseAt(SharedList<T>& list, size_t position) {
  list.Erase(position);
}
template <typename T>
void EraseAt(std::vector<T>& list, size_t position) {
  list.erase(list.begin() + static_cast<ptrdiff_t>(position));
}
template <typename T>
void InsertAt(SharedList<T>& list, size_t position, T item) {
  list.Insert(position, std::move(item));
}
template <typename T>
void InsertAt(std::vector<T>& list, size_t position, T item) {
  list.insert(list.begin() + static_cast<ptrdiff_t>(position), std::move(item));
}

class EditDecoder {
 public:
  // Reads all of `in`, and fails it if the record is malformed.
  template <typename Record>
  void Patch(Record& record, ByteReader& in) {
    while (!in.rest().empty()) {
      const uint64_t tag = in.Varint();
      ByteReader value(in.String());
      bool is_known = false;
      const auto field = [&](uint64_t number, auto member, Need /*need*/ = Need::kRequired) {
        if (number != tag / 2) return;
        is_known = true;
        Get(record.*member, value);
        in.Expect(value.ok() && value.rest().empty());
      };
      Fields(field, Of<Record>());
      has_unknown_field_ |= in.ok() && !is_known && tag % 2 == 1;
    }
    in.Expect(IsSound(record));
  }

  bool has_unknown_field() const { return has_unknown_field_; }

 private:
  static void Get(Type& type, ByteReader& in) { type = in.ReadType(); }
  static void Get(Value& value, ByteReader& in) { value = in.ReadValue(); }
  static void Get(std::string& text, ByteReader& in) { text = in.String(); }
  static void Get(std::shared_ptr<const std::string>& bytes, ByteReader& in) {
    bytes = std::make_shared<const std::string>(in.Raw(in.rest().size()));
  }
  static void Get(ExprPtr& expr, ByteReader& in) {
    expr = in.rest().empty() ? nullptr : ReadExpr(in);
  }

  void Get(FileRef& file, ByteReader& in) {
    Patch(file = {}, in);
    file = files_.try_emplace(file.name.id, file).first->second;
  }

  template <typename T>
  void Get(T& value, ByteReader& in) {
    if constexpr (IsRecord<T>) {
      Patch(value, in);
    } else if constexpr (IsListOfRecords<T>) {
      PatchList(value, in);
    } else if constexpr (std::is_class_v<T>) {
      value.resize(in.Count());
      for (auto& item : value) Get(item, in);
    } else {
      value = static_cast<T>(in.Varint());
    }
  }

  template <typename List>
  void PatchList(List& list, ByteReader& in) {
    using Item = std::remove_cvref_t<decltype(list[0])>;
    std::vector<size_t> removed;
    ByteReader gaps(in.String());
    while (!gaps.rest().empty()) {
      const size_t gap = gaps.Bounded(list.size());
      gaps.Expect(gap > 0 || removed.empty());
      removed.push_back(gap + (removed.empty() ? 0 : removed.back()));
      gaps.Expect(removed.back() < list.size());
    }
    in.Expect(gaps.ok());

    std::vector<std::pair<size_t, Item>> inserted;
    for (size_t position = 0; !in.rest().empty();) {
      const size_t size = list.size() - removed.size() + inserted.size();
      position += in.Bounded(size - position);
      const size_t earlier = in.Bounded(list.size());
      ByteReader record(in.String());
      Patch(inserted.emplace_back(position, earlier == 0 ? Item() : list[earlier - 1]).second,
            record);
      in.Expect(record.ok());
    }
    if (!in.ok()) return;
    for (; !removed.empty(); removed.pop_back()) EraseAt(list, removed.back());
    for (auto& [position, item] : inserted) InsertAt(list, position, std::move(item));
  }

  absl::flat_hash_map<uint64_t, FileRef> files_;  // Those that the edit has spelled out.
  bool has_unknown_field_ = false;
};

}  // namespace
}  // namespace starbit::manifest_fields

namespace starbit {

Status ApplyEdit(std::string_view edit, const std::string& path, Manifest& manifest) {
  manifest_fields::EditDecoder decoder;
  ByteReader in(edit);
  decoder.Patch(manifest, in);
  if (decoder.has_unknown_field()) {
    return FailedPrecondition(path, " uses a feature that this Starbit lacks",
                              Remedy("use a newer release"));
  }
  return in.ok() ? OkStatus() : Damaged(path, "its contents are malformed");
}

}  // namespace starbit
