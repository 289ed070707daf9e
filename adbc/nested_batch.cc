#include "adbc/nested_batch.h"

#include <algorithm>
#include <memory>
#include <string_view>

#include "adbc/owned.h"

namespace starbit::adbc {
namespace {

// What an ArrowSchema or an ArrowArray points to.
template <typename Struct>
struct Holder {
  static void Release(Struct* exported) {
    delete static_cast<Holder*>(exported->private_data);
    exported->release = nullptr;
  }

  Struct* AddChild() {
    return pointers.emplace_back(children.emplace_back(MakeOwned<Struct>()).get());
  }

  std::vector<Owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::vector<std::string> buffers;
  std::vector<const void*> addresses;
};

using Values = std::vector<const Datum*>;

void ExportField(const NestedField& field, ArrowSchema* out) {
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  for (const NestedField& child : field.children) ExportField(child, holder->AddChild());
  *out = {.format = field.format,
          .name = field.name,
          .flags = field.is_nullable ? ARROW_FLAG_NULLABLE : 0,
          .n_children = std::ssize(field.children),
          .children = holder->pointers.data(),
          .release = Holder<ArrowSchema>::Release};
  out->private_data = holder.release();
}

// Little-endian, as is all that Starbit runs on.
void AppendNumber(uint64_t number, size_t bytes, std::string& buffer) {
  buffer.append(reinterpret_cast<const char*>(&number), bytes);
}

std::string BitmapOf(const Values& values, bool (*is_set)(const Datum&)) {
  std::string bits(values.size() / 8 + 1, '\0');
  for (size_t i = 0; i < values.size(); ++i)
    bits[i / 8] = static_cast<char>(bits[i / 8] | int{is_set(*values[i])} << (i % 8));
  return bits;
}

// Returns the buffers of an array, and shares out what its children hold.
std::vector<std::string> LayOut(std::string_view format, const Values& values,
                                std::vector<Values>& children) {
  static const Datum kNull;
  std::string valid = BitmapOf(values, [](const Datum& value) { return !value.is_null; });
  std::string data;
  std::string offsets;
  if (format == "b")
    return {valid, BitmapOf(values, [](const Datum& value) { return value.number != 0; })};
  if (format == "+s") {
    for (const Datum* value : values) {
      for (size_t i = 0; i < children.size(); ++i)
        children[i].push_back(i < value->items.size() ? &value->items[i] : &kNull);
    }
    return {valid};
  }
  if (format.starts_with("+ud")) {
    for (const Datum* value : values) {
      AppendNumber(value->number, 1, data);
      AppendNumber(children[value->number].size(), 4, offsets);
      children[value->number].push_back(value->items.data());
    }
    return {data, offsets};
  }
  if (format == "u" || format.starts_with('+')) {
    AppendNumber(0, 4, offsets);
    for (const Datum* value : values) {
      data += value->text;
      for (const Datum& item : value->items) children[0].push_back(&item);
      AppendNumber(children.empty() ? data.size() : children[0].size(), 4, offsets);
    }
    return children.empty() ? std::vector{valid, offsets, data} : std::vector{valid, offsets};
  }
  for (const Datum* value : values)
    AppendNumber(value->number, format == "s" ? 2 : format == "l" ? 8 : 4, data);
  return {valid, data};
}

void ExportValues(const NestedField& field, const Values& values, ArrowArray* out) {
  auto holder = std::make_unique<Holder<ArrowArray>>();
  std::vector<Values> children(field.children.size());
  holder->buffers = LayOut(field.format, values, children);
  for (const std::string& buffer : holder->buffers) holder->addresses.push_back(buffer.data());
  for (size_t i = 0; i < children.size(); ++i)
    ExportValues(field.children[i], children[i], holder->AddChild());
  *out = {.length = std::ssize(values),
          .null_count = std::ranges::count(values, true, &Datum::is_null),
          .n_buffers = std::ssize(holder->buffers),
          .n_children = std::ssize(children),
          .buffers = holder->addresses.data(),
          .children = holder->pointers.data(),
          .release = Holder<ArrowArray>::Release};
  out->private_data = holder.release();
}

}  // namespace

void ExportNestedSchema(const std::vector<NestedField>& fields, ArrowSchema* out) {
  ExportField({"", "+s", fields, false}, out);
}

void ExportNestedRows(std::vector<NestedField> fields, const std::vector<Datum>& rows,
                      ArrowArrayStream* out) {
  Values values;
  values.reserve(rows.size());
  for (const Datum& row : rows) values.push_back(&row);
  Owned<ArrowArray> batch = MakeOwned<ArrowArray>();
  ExportValues({"", "+s", fields}, values, batch.get());
  ExportOneBatch(
      [fields = std::move(fields)](ArrowSchema* copy) { ExportNestedSchema(fields, copy); },
      std::move(batch), out);
}

}  // namespace starbit::adbc
