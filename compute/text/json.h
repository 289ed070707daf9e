#pragma once

// A JSON value is kept as the text that it was given as, and parsed for each use.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/status.h"
#include "base/vector.h"

namespace starbit {

bool IsValidJson(std::string_view text);
// Says what is wrong with it.
Status CheckJson(std::string_view text);

// Whether some value in `document` has all that `part` has.
StatusOr<bool> JsonContains(std::string_view document, std::string_view part);
// By RFC 7396.
Status AppendPatchedJson(std::string_view document, std::string_view patch, std::string& out);

// Appends a row of a flat vector of any type.
void AppendAsJson(const Vector& column, size_t row, std::string& out);

// The keys and positions that lead into a document. A negative position counts from the end.
struct JsonPath {
  // Such as `$.a."b c"[0]`, the pointer `/a/0`, or else one key.
  static StatusOr<JsonPath> Parse(std::string_view text);

  std::vector<std::variant<std::string, int64_t>> steps;
  bool is_pointer = false;  // Then a key of digits is also a position.
};

struct JsonValue {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kBigInt,
    kUBigInt,
    kDouble,
    kString,
    kArray,
    kObject
  };

  Kind kind;
  size_t elements = 0;  // Of an array.
};

// How FindInJson writes the value.
enum class JsonForm : uint8_t { kNone, kMinified, kUnquoted };

// Appends the value at `path` to `out`. Nullopt if there is none.
StatusOr<std::optional<JsonValue>> FindInJson(std::string_view document, const JsonPath& path,
                                              JsonForm form, std::string& out);

}  // namespace starbit
