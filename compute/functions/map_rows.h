#pragma once

// Makes a Function of a plain C++ function of one row's values. Its parameters are int64_t, Int128,
// double or std::string_view. It returns one of those, or a StatusOr of one if it can fail. A last
// parameter `std::string& out` takes the place of a text result that is not part of an argument.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/string_arena.h"
#include "compute/functions/function.h"

namespace starbit {

// Text that functions make is outside the memory budget, so one value and one chunk have limits.
inline constexpr size_t kMaxTextBytes = size_t{256} << 20;
inline constexpr size_t kMaxChunkTextBytes = size_t{1} << 30;

inline Status CheckTextBytes(UInt128 bytes, size_t limit = kMaxTextBytes) {
  return bytes <= limit ? OkStatus()
                        : OutOfRange("the result is over ", FormatBytes(limit), " of text");
}

namespace internal {

template <typename T>
struct RowResult {
  static constexpr bool kCanFail = std::is_same_v<T, Status>;
};
template <typename T>
struct RowResult<StatusOr<T>> {
  static constexpr bool kCanFail = true;
};

template <typename Pointer>
struct RowFunction;
template <typename Result, typename... Parameters>
struct RowFunction<Result (*)(Parameters...)> {
  static constexpr bool kCanFail = RowResult<Result>::kCanFail;
  static constexpr bool kWritesText = (std::is_same_v<Parameters, std::string&> || ...);
  static constexpr size_t kArity = sizeof...(Parameters) - (kWritesText ? 1 : 0);
  template <size_t kPosition>
  using Parameter = std::tuple_element_t<kPosition, std::tuple<Parameters...>>;
};

template <typename T>
void StoreRow(Vector& result, size_t row, T value) {
  using Stored = std::conditional_t<std::is_integral_v<T> && sizeof(T) < 16, int64_t, T>;
  result.mutable_data<Stored>()[row] = value;
}

template <auto kRow, typename... Values>
Status MapRowsOf(Vector& result, OperandReader<Values>... in) {
  using Traits = RowFunction<decltype(kRow)>;
  std::string text;
  const auto strings = Traits::kWritesText ? std::make_shared<StringArena>() : nullptr;
  result.Retain(strings);
  const uint8_t* nulls = result.nulls();
  if (nulls != nullptr) {
    std::fill_n(result.mutable_data<char>(), result.size() * ValueBytes(result.type()), 0);
  }
  for (size_t row = 0, size = result.size(); row < size; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    if constexpr (Traits::kWritesText) {
      text.clear();
      if constexpr (Traits::kCanFail) {
        STARBIT_RETURN_IF_ERROR(kRow(in[row]..., text));
      } else {
        kRow(in[row]..., text);
      }
      StoreRow(result, row, strings->Copy(text));
      STARBIT_RETURN_IF_ERROR(CheckTextBytes(strings->bytes(), kMaxChunkTextBytes));
    } else if constexpr (Traits::kCanFail) {
      STARBIT_ASSIGN_OR_RETURN(const auto value, kRow(in[row]...));
      StoreRow(result, row, value);
    } else {
      StoreRow(result, row, kRow(in[row]...));
    }
  }
  return OkStatus();
}

}  // namespace internal

// A Function::kernel. A std::string_view result must lie in the first argument, or be static.
template <auto kRow>
Status MapRows(Operands args, Vector& result) {
  using Traits = internal::RowFunction<decltype(kRow)>;
  if (!Traits::kWritesText && result.type().is_string() && !args.empty()) {
    result.RetainStringsOf(args[0].values);
  }
  return [&]<size_t... kPositions>(std::index_sequence<kPositions...>) {
    return internal::MapRowsOf<kRow>(
        result,
        OperandReader<typename Traits::template Parameter<kPositions>>(args[kPositions])...);
  }
  (std::make_index_sequence<Traits::kArity>());
}

inline bool AlwaysCanFail(const Expr& /*call*/) { return true; }

// The entry for `kRow`, with the SQL types of its result and its parameters.
template <auto kRow, TypeId kResult, TypeId... kParameters>
constexpr Function RowByRow(std::string_view name, std::array<std::string_view, 3> aliases = {}) {
  using Traits = internal::RowFunction<decltype(kRow)>;
  static_assert(Traits::kArity == sizeof...(kParameters));
  return {.name = name,
          .min_args = Traits::kArity,
          .max_args = Traits::kArity,
          .bind = Signature<kResult, kParameters...>,
          .kernel = MapRows<kRow>,
          .can_fail = Traits::kCanFail ? AlwaysCanFail : nullptr,
          .aliases = aliases};
}

}  // namespace starbit
