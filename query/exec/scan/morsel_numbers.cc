#include "query/exec/scan/morsel_numbers.h"

#include <algorithm>

#include "storage/roaring.h"

namespace starbit {
namespace {

uint64_t MorselsOfPart(const Part& part) {
  return (uint64_t{part.rows} + kMorselRows - 1) / kMorselRows;
}

}  // namespace

uint64_t CountMorsels(const Table& table) {
  uint64_t morsels = 0;
  for (const Part& part : table.parts) morsels += MorselsOfPart(part);
  return morsels;
}

std::vector<PartShare> SharesOfParts(const ScanInput& input) {
  constexpr MorselRange kAll = {0, UINT64_MAX};
  const MorselRange range = input.node.first_morsel ? input.context.range.value_or(kAll) : kAll;
  std::vector<PartShare> shares;
  shares.reserve(input.table().parts.size());
  uint64_t first = input.node.first_morsel.value_or(0);
  for (const Part& part : input.table().parts) {
    const uint64_t end = first + MorselsOfPart(part);
    const auto within = [&](uint64_t number) {
      return static_cast<uint32_t>(std::clamp(number, first, end) - first);
    };
    shares.push_back({first, within(range.begin), within(range.end)});
    first = end;
  }
  return shares;
}

}  // namespace starbit
