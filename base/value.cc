#include "base/value.h"

#include <bit>

namespace starbit {

bool operator==(const Value& a, const Value& b) {
  return a.type_ == b.type_ && a.is_null_ == b.is_null_ && a.integer_ == b.integer_ &&
         std::bit_cast<uint64_t>(a.real_) == std::bit_cast<uint64_t>(b.real_) && a.text_ == b.text_;
}

int CompareValues(const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return int{a.is_null()} - int{b.is_null()};
  switch (a.type().representation()) {
    case Representation::kDouble:
      return CompareScalars(a.As<double>(), b.As<double>());
    case Representation::kString:
      return CompareScalars(a.As<std::string_view>(), b.As<std::string_view>());
    default:
      return CompareScalars(a.As<Int128>(), b.As<Int128>());
  }
}

}  // namespace starbit
