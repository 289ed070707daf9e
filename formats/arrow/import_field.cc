#include "formats/arrow/import_field.h"

#include <algorithm>
#include <memory>

#include "base/bytes.h"
#include "base/string_arena.h"
#include "compute/text/json.h"
#include "compute/text/text.h"

namespace starbit {

StatusOr<FieldImporter> FieldImporter::Make(const ArrowField& field, const ArrowArray& array) {
  FieldImporter importer(field, array);
  const ArrowLayout layout = field.type.layout;
  if (layout < ArrowLayout::kStruct) {
    STARBIT_ASSIGN_OR_RETURN(importer.plain_, ColumnImporter::Make(field.type, array));
    return importer;
  }
  if (array.n_children != std::ssize(field.children) || array.n_buffers < 1 ||
      (layout != ArrowLayout::kStruct && array.n_children != 1)) {
    return MalformedArray("its children do not match its type");
  }
  for (size_t i = 0; i < field.children.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(FieldImporter part, Make(field.children[i], *array.children[i]));
    importer.parts_.push_back(std::move(part));
  }
  if (layout != ArrowLayout::kMap) return importer;
  importer.parts_ = std::vector(importer.parts_[0].parts_);
  if (importer.parts_.size() != 2) return MalformedArray("a map has no keys and values");
  return importer;
}

StatusOr<std::vector<int64_t>> FieldImporter::OffsetsOf(size_t first, size_t count) const {
  const ArrowLayout layout = field_->type.layout;
  const bool is_even = layout == ArrowLayout::kStruct || layout == ArrowLayout::kFixedList;
  if (array_->offset < 0 || static_cast<int64_t>(first + count) > array_->length ||
      (!is_even && (array_->n_buffers < 2 || array_->buffers[1] == nullptr))) {
    return MalformedArray("it is shorter than its batch");
  }
  const auto* stored = is_even ? nullptr : static_cast<const char*>(array_->buffers[1]);
  const int64_t shift = layout == ArrowLayout::kMap ? array_->children[0]->offset : 0;
  std::vector<int64_t> offsets;
  for (size_t row = array_->offset + first; offsets.size() <= count; ++row) {
    offsets.push_back(is_even ? static_cast<int64_t>(
                                    row * (layout == ArrowLayout::kStruct ? 1 : field_->type.width))
                      : layout == ArrowLayout::kLargeList
                          ? LoadUnaligned<int64_t>(stored + row * sizeof(int64_t))
                          : shift + LoadUnaligned<int32_t>(stored + row * sizeof(int32_t)));
  }
  if (offsets[0] < 0 || !std::ranges::is_sorted(offsets))
    return MalformedArray("its offsets are wrong");
  return offsets;
}

void FieldImporter::AppendRow(std::span<const Vector> parts, size_t begin, size_t end,
                              std::string& out) const {
  const bool is_struct = field_->type.layout == ArrowLayout::kStruct;
  const bool is_map = field_->type.layout == ArrowLayout::kMap;
  out += is_struct || is_map ? '{' : '[';
  for (size_t i = 0; i < (is_struct ? parts.size() : end - begin); ++i) {
    if (i > 0) out += ',';
    if (is_struct || is_map) {
      AppendJsonString(is_struct ? field_->children[i].name : ToText(parts[0].Get(begin + i)), out);
      out += ':';
    }
    AppendAsJson(is_struct ? parts[i] : parts.back(), is_struct ? begin : begin + i, out);
  }
  out += is_struct || is_map ? '}' : ']';
}

StatusOr<Vector> FieldImporter::Import(size_t first, size_t count) const {
  if (plain_) return plain_->Import(first, count);
  Vector result = Vector::Repeat(Value::Null(TypeId::kJson), count);
  if (count == 0) return result;
  STARBIT_ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, OffsetsOf(first, count));
  std::vector<Vector> parts;
  for (const FieldImporter& part : parts_) {
    STARBIT_ASSIGN_OR_RETURN(const Vector values,
                             part.Import(offsets[0], offsets[count] - offsets[0]));
    parts.push_back(values.Flatten());
  }
  const auto* valid =
      array_->null_count == 0 ? nullptr : static_cast<const uint8_t*>(array_->buffers[0]);
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  std::string text;
  for (size_t i = 0, row = array_->offset + first; i < count; ++i, ++row) {
    if (valid != nullptr && (valid[row / 8] >> (row % 8) & 1) == 0) continue;
    text.clear();
    AppendRow(parts, offsets[i] - offsets[0], offsets[i + 1] - offsets[0], text);
    result.mutable_data<std::string_view>()[i] = arena->Copy(text);
    result.mutable_nulls()[i] = 0;
  }
  return result;
}

}  // namespace starbit
