#pragma once

// Small Arrow batches of nested values, which is how ADBC gives metadata.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "starbit/arrow_abi.h"

namespace starbit::adbc {

struct NestedField {
  const char* name;
  const char* format;  // Arrow's: "u", "b", "s", "i", "I", "l", "+l", "+m", "+s" or a dense union.
  std::vector<NestedField> children = {};
  bool is_nullable = true;
};

// A value of any such field. By default it is null.
struct Datum {
  static Datum Text(std::string text) { return {false, 0, std::move(text)}; }
  static Datum Number(int64_t number) { return {false, number}; }
  // A list, or a struct, whose last members may be left out as null.
  static Datum Of(std::vector<Datum> items) { return {false, 0, "", std::move(items)}; }
  static Datum OfUnion(int member, Datum value) { return {false, member, "", {std::move(value)}}; }

  bool is_null = true;
  int64_t number = 0;
  std::string text = {};
  std::vector<Datum> items = {};
};

void ExportNestedSchema(const std::vector<NestedField>& fields, ArrowSchema* out);
// A stream of one batch. Each row is a struct.
void ExportNestedRows(std::vector<NestedField> fields, const std::vector<Datum>& rows,
                      ArrowArrayStream* out);

}  // namespace starbit::adbc
