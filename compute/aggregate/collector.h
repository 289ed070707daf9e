#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_arena.h"
#include "compute/aggregate/accumulator.h"

namespace starbit {

// The base of the aggregates that need all values of a group. A state is a string of bytes, and
// states merge by concatenation.
template <typename Base>
class Collector : public Base {
 public:
  explicit Collector(AggregateSpec spec) : spec_(std::move(spec)) {}

  void Grow(size_t groups) final { states_.resize(groups); }

  void Clear() final {
    states_.clear();
    state_bytes_ = 0;
  }

  std::vector<Vector> Export(GroupList groups) const final {
    Vector column(TypeId::kVarchar, groups.count);
    auto strings = std::make_shared<StringArena>();
    auto* out = column.mutable_data<std::string_view>();
    for (size_t i = 0; i < groups.count; ++i) {
      const std::string& state = states_[groups[i]];
      char* copy = strings->Allocate(state.size());
      size_t size = 0;
      InSteps(state, [&](std::string_view step) { size += step.copy(copy + size, step.size()); });
      *out++ = {copy, size};
    }
    column.Retain(std::move(strings));
    return {std::move(column)};
  }

  void Merge(std::span<const Vector> states, RowSpan groups) final {
    const auto* collected = states[0].data<std::string_view>();
    for (size_t row = 0; row < groups.size(); ++row) Append(groups[row], collected[row]);
  }

  size_t bytes() const final { return states_.capacity() * sizeof(std::string) + state_bytes_; }

 protected:
  // The items that a loop may handle between two calls of CheckRunning.
  static constexpr size_t kItemsPerCheck = size_t{1} << 16;

  const AggregateSpec& spec() const { return spec_; }
  std::string_view state(size_t group) const { return states_[group]; }

  Status CheckRunning() const {
    return spec_.cancellation == nullptr ? OkStatus() : spec_.cancellation->Check();
  }

  void Append(uint32_t group, std::string_view bytes) {
    std::string& state = states_[group];
    state_bytes_ -= state.capacity();
    const size_t size = state.size() + bytes.size();
    if (size > state.capacity() && size > kBytesPerCheck) {
      std::string larger;
      larger.reserve(std::max(size, 2 * state.size()));
      InSteps(state, [&](std::string_view step) { larger += step; });
      state.swap(larger);
    }
    InSteps(bytes, [&](std::string_view step) { state += step; });
    state_bytes_ += state.capacity();
  }

  // Equal values get equal bytes.
  template <typename T>
  static T Canonical(T value) {
    if constexpr (std::is_same_v<T, double>) {
      return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
    }
    return value;
  }

  template <typename T>
  void AppendFixed(uint32_t group, T value) {
    Append(group, {reinterpret_cast<const char*>(&value), sizeof(value)});
  }

  // As ByteReader::String reads it.
  void AppendSized(uint32_t group, std::string_view text) {
    size_t size = text.size();
    for (; size >= 0x80; size >>= 7) AppendFixed(group, static_cast<uint8_t>(size | 0x80));
    AppendFixed(group, static_cast<uint8_t>(size));
    Append(group, text);
  }

 private:
  static constexpr size_t kBytesPerCheck = size_t{4} << 20;

  // Passes `bytes` to `copy` in steps. It stops if the work is cancelled, and Finish then fails.
  template <typename Copy>
  void InSteps(std::string_view bytes, Copy copy) const {
    for (; bytes.size() > kBytesPerCheck; bytes.remove_prefix(kBytesPerCheck)) {
      copy(bytes.substr(0, kBytesPerCheck));
      if (!CheckRunning().ok()) return;
    }
    copy(bytes);
  }

  const AggregateSpec spec_;
  std::vector<std::string> states_;
  size_t state_bytes_ = 0;
};

}  // namespace starbit
