#include "index/postings.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "compute/dictionary.h"

namespace starbit {

namespace {

// Calls `visit(row, cell)` for each row. The rows are cut into kLanes stretches that take turns,
// each with its own cell per code, so that equal neighbours do not wait for each other's stores.
template <uint32_t kLanes, typename Visitor>
void VisitInLanes(RowSpan codes, uint32_t* cells, Visitor visit) {
  const auto stretch = static_cast<uint32_t>(codes.size() / kLanes);
  const auto visit_in = [&](uint32_t lane, uint32_t row) {
    visit(row, cells[size_t{codes[row]} * kLanes + lane]);
  };
  for (uint32_t i = 0; i < stretch; ++i) {
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < kLanes; ++lane) visit_in(lane, lane * stretch + i);
  }
  for (uint32_t row = stretch * kLanes; row < codes.size(); ++row) visit_in(kLanes - 1, row);
}

// A counting sort of the rows by their values, with NULL last.
template <uint32_t kLanes>
Postings SortByValue(const Vector& dictionary, RowSpan codes) {
  std::vector<uint32_t> cells(dictionary.size() * kLanes);
  const auto cells_of = [&](size_t code) {
    return std::span(cells).subspan(code * kLanes, kLanes);
  };
  VisitInLanes<kLanes>(codes, cells.data(), [](uint32_t /*row*/, uint32_t& count) { ++count; });

  const auto null_code = static_cast<uint32_t>(dictionary.size() - 1);
  std::vector<uint32_t> used;
  for (uint32_t code = 0; code < null_code; ++code) {
    if (std::reduce(cells_of(code).begin(), cells_of(code).end()) > 0) used.push_back(code);
  }
  SortCodes(dictionary, used);
  Postings postings{dictionary.Take(used), {}, Buffer(codes.size_bytes())};
  used.push_back(null_code);
  uint32_t start = 0;
  for (const uint32_t code : used) {
    postings.starts.push_back(start);
    for (uint32_t& cell : cells_of(code)) start += std::exchange(cell, start);
  }
  VisitInLanes<kLanes>(
      codes, cells.data(),
      [rows = postings.rows.as<uint32_t>()](uint32_t row, uint32_t& next) { rows[next++] = row; });
  return postings;
}

}  // namespace

Postings Postings::Build(const Vector& values, RowSpan unmatched) {
  constexpr size_t kFewValues = 64;
  const Vector coded = values.is_dictionary() ? values : Intern(values.type(), {&values, 1});
  const Vector& dictionary = *coded.dictionary();
  const RowSpan codes(coded.codes(), coded.size());
  Postings postings = dictionary.size() <= kFewValues ? SortByValue<4>(dictionary, codes)
                                                      : SortByValue<1>(dictionary, codes);
  const std::span nulls =
      std::span(postings.rows.as<uint32_t>(), codes.size()).subspan(postings.starts.back());
  std::vector<uint32_t> matched;
  std::set_difference(nulls.begin(), nulls.end(), unmatched.begin(), unmatched.end(),
                      std::back_inserter(matched));
  std::copy(unmatched.begin(), unmatched.end(),
            std::copy(matched.begin(), matched.end(), nulls.begin()));
  postings.starts.push_back(static_cast<uint32_t>(codes.size() - unmatched.size()));
  postings.starts.push_back(static_cast<uint32_t>(codes.size()));
  return postings;
}

}  // namespace starbit
