#include "compute/sort/sort_key_encoding.h"

#include <string>
#include <vector>

#include "base/string_arena.h"
#include "compute/sort/sort_fields.h"

namespace starbit {
namespace {

void AppendWord(uint64_t word, std::string& out) {
  word = __builtin_bswap64(word);
  out.append(reinterpret_cast<const char*>(&word), sizeof(word));
}

void AppendOrdered(int64_t value, std::string& out) {
  AppendWord(static_cast<uint64_t>(value) ^ uint64_t{1} << 63, out);
}

void AppendOrdered(Int128 value, std::string& out) {
  AppendOrdered(static_cast<int64_t>(value >> 64), out);
  AppendWord(static_cast<uint64_t>(value), out);
}

void AppendOrdered(double value, std::string& out) { AppendOrdered(SortableBits(value), out); }

// Two zeros end the text, and sort before a zero within it.
void AppendOrdered(std::string_view text, std::string& out) {
  for (const char byte : text) {
    out += byte;
    if (byte == 0) out += '\1';
  }
  out.append(2, '\0');
}

}  // namespace

Vector EncodeSortKeys(std::span<const Vector> keys, std::span<const SortDirection> directions) {
  std::vector<Vector> flat;
  for (const Vector& key : keys) flat.push_back(key.Flatten());
  Vector result(TypeId::kVarchar, keys[0].size());
  auto strings = std::make_shared<StringArena>();
  std::string bytes;
  for (size_t row = 0; row < result.size(); ++row) {
    bytes.clear();
    for (size_t i = 0; i < flat.size(); ++i) {
      const bool is_null = flat[i].IsNull(row);
      bytes += is_null == directions[i].nulls_first ? '\0' : '\1';
      if (is_null) continue;
      const size_t start = bytes.size();
      VisitRepresentation(flat[i].type(),
                          [&]<typename T>(T) { AppendOrdered(flat[i].data<T>()[row], bytes); });
      if (!directions[i].descending) continue;
      for (char& byte : std::span(bytes).subspan(start)) byte = static_cast<char>(~byte);
    }
    result.mutable_data<std::string_view>()[row] = strings->Copy(bytes);
  }
  result.Retain(std::move(strings));
  return result;
}

}  // namespace starbit
