#include "base/amounts.h"

#include <array>
#include <span>

#include <absl/strings/numbers.h>

#include "base/strings.h"

namespace starbit {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr auto kByteUnits = std::to_array<Unit>({{"B", 1},
                                                 {"KB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"TB", 1e12},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30},
                                                 {"TiB", 0x1p40}});
constexpr auto kMicrosecondUnits = std::to_array<Unit>(
    {{"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"m", 6e7}, {"min", 6e7}, {"h", 3.6e9}});

std::optional<uint64_t> ParseAmount(std::string_view text, std::span<const Unit> units) {
  // Even as nanoseconds added to a clock, this much does not overflow.
  constexpr double kMaxAmount = 4e15;
  const size_t unit_start = text.find_first_not_of("0123456789. ");
  double number = 0;
  if (unit_start == std::string_view::npos ||
      !absl::SimpleAtod(ToAbsl(text.substr(0, unit_start)), &number)) {
    return std::nullopt;
  }
  for (const Unit& unit : units) {
    const double amount = number * unit.size;
    if (SameName(text.substr(unit_start), unit.name) && amount <= kMaxAmount &&
        (amount >= 1 || amount == 0)) {
      return static_cast<uint64_t>(amount);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> ParseBytes(std::string_view text) { return ParseAmount(text, kByteUnits); }

std::optional<uint64_t> ParseMicroseconds(std::string_view text) {
  return ParseAmount(text, kMicrosecondUnits);
}

}  // namespace starbit
