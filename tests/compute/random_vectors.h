#pragma once

// Seeded vectors of every representation and encoding, for comparisons with naive references.

#include <array>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/vector.h"

namespace starbit {

using Row = std::vector<Value>;

struct RowLess {
  bool operator()(const Row& a, const Row& b) const {
    for (size_t i = 0; i < a.size(); ++i) {
      if (const int order = CompareValues(a[i], b[i]); order != 0) return order < 0;
    }
    return false;
  }
};

inline Row RowOf(std::span<const Vector> columns, size_t row) {
  Row values;
  for (const Vector& column : columns) values.push_back(column.Get(row));
  return values;
}

class RandomVectors {
 public:
  explicit RandomVectors(uint64_t seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }

  Type AnyType() {
    constexpr std::array<Type, 5> kTypes = {TypeId::kBigInt, TypeId::kBigInt, TypeId::kDouble,
                                            TypeId::kVarchar, Type::Decimal(38, 0)};
    return kTypes[Below(kTypes.size())];
  }

  // Values drawn from about `distinct`, flat or through a dictionary that has repeats and no order.
  Vector Make(Type type, size_t size, size_t distinct) {
    if (Below(2) == 0) return MakeFlat(type, size, distinct);
    const size_t entries = 1 + Below(2 * distinct);
    Vector result(std::make_shared<const Vector>(MakeFlat(type, entries, distinct)), size);
    for (size_t row = 0; row < size; ++row) result.mutable_codes()[row] = Below(entries);
    return result;
  }

  Vector MakeFlat(Type type, size_t size, size_t distinct) {
    const bool wide = Below(3) == 0;
    Row values;
    for (size_t row = 0; row < size; ++row) values.push_back(Nth(type, Below(distinct), wide));
    Vector result = Vector::Of(type, values);
    if (Below(2) == 0) {
      // The NULLs hide values that differ.
      for (size_t row = 0; row < size; ++row) result.mutable_nulls()[row] = Below(8) == 0 ? 1 : 0;
    }
    return result;
  }

 private:
  static Value Nth(Type type, size_t n, bool wide) {
    using Reals = std::numeric_limits<double>;
    using Integers = std::numeric_limits<int64_t>;
    const auto number = static_cast<int64_t>(wide ? n * 0x9e3779b97f4a7c15 : n - 3);
    switch (type.representation()) {
      case Representation::kInt64:
        if (wide && n < 2) return Value::Of(type, n == 0 ? Integers::min() : Integers::max());
        return Value::Of(type, number);
      case Representation::kInt128:
        return Value::Of(type, Int128{number} * (wide ? 1001 : 1));
      case Representation::kDouble: {
        const std::array special = {0.0,
                                    -0.0,
                                    Reals::quiet_NaN(),
                                    -Reals::quiet_NaN(),
                                    Reals::infinity(),
                                    -Reals::infinity()};
        return Value::Of(type, wide && n < special.size() ? special[n] : number / 4.0);
      }
      case Representation::kString:
        break;
    }
    std::string text(wide ? n % 23 : 0, 'p');
    for (; n > 0; n /= 4) text += "a\0b\xc3"[n % 4];
    return Value::Varchar(text);
  }

  std::mt19937_64 random_;
};

}  // namespace starbit
