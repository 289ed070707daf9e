#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "base/string_arena.h"
#include "base/vector.h"
#include "compute/aggregate/accumulator.h"

namespace starbit {

// One replaceable value for each group, NULL at first. T is the representation of the type.
template <typename T>
class GroupValues {
 public:
  explicit GroupValues(Type type) : type_(type) {}

  void Grow(size_t groups) {
    values_.resize(groups);
    nulls_.resize(groups, 1);
    if constexpr (kIsString) capacities_.resize(groups);
  }

  void Clear() {
    Grow(0);
    strings_ = StringArena();
  }

  size_t size() const { return values_.size(); }
  bool IsNull(uint32_t group) const { return nulls_[group] != 0; }
  T operator[](uint32_t group) const { return values_[group]; }

  void SetNull(uint32_t group) { nulls_[group] = 1; }

  void Set(uint32_t group, T value) {
    nulls_[group] = 0;
    if constexpr (kIsString) {
      // A string takes the place of the last one if it fits, so the space stays bounded.
      char* place = const_cast<char*>(values_[group].data());
      if (value.size() > capacities_[group]) {
        capacities_[group] = std::max(value.size(), 2 * capacities_[group]);
        place = strings_.Allocate(capacities_[group]);
      }
      if (!value.empty()) std::memcpy(place, value.data(), value.size());
      value = {place, value.size()};
    }
    values_[group] = value;
  }

  // A copy of the values of some groups, which count from `first`.
  Vector Column(size_t first, GroupList groups) const {
    const size_t count = groups.count;
    Vector column(type_, count);
    T* out = column.mutable_data<T>();
    for (size_t row = 0; row < count; ++row) {
      out[row] = values_[first + groups[row]];
      if (nulls_[first + groups[row]] != 0) column.mutable_nulls()[row] = 1;
    }
    if constexpr (kIsString) {
      auto strings = std::make_shared<StringArena>();
      for (size_t row = 0; row < count; ++row) out[row] = strings->Copy(out[row]);
      column.Retain(std::move(strings));
    }
    return column;
  }

  size_t bytes() const {
    return values_.capacity() * (sizeof(T) + 1) + capacities_.capacity() * sizeof(size_t) +
           strings_.bytes();
  }

 private:
  static constexpr bool kIsString = std::is_same_v<T, std::string_view>;

  const Type type_;
  std::vector<T> values_;
  std::vector<uint8_t> nulls_;
  std::vector<size_t> capacities_;
  StringArena strings_;
};

}  // namespace starbit
