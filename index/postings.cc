#include "index/postings.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "compute/vectors/dictionary.h"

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
StatusOr<Postings> SortByValue(const Vector& dictionary, RowSpan codes, const WorkContext& work) {
  std::vector<uint32_t> cells(dictionary.size() * kLanes);
  const auto cells_of = [&](size_t code) {
    return std::span(cells).subspan(code * kLanes, kLanes);
  };
  VisitInLanes<kLanes>(codes, cells.data(), [](uint32_t /*row*/, uint32_t& count) { ++count; });

  const uint32_t null_code = dictionary.traits().only_null.value_or(dictionary.size() - 1);
  std::vector<uint32_t> used;
  for (uint32_t code = 0; code < dictionary.size(); ++code) {
    if (code != null_code && std::reduce(cells_of(code).begin(), cells_of(code).end()) > 0)
      used.push_back(code);
  }
  STARBIT_RETURN_IF_ERROR(SortCodes(dictionary, used, work));
  Postings postings{dictionary.Take(used), {}, Buffer(codes.size_bytes())};
  used.push_back(null_code);
  uint32_t start = 0;
  for (const uint32_t code : used) {
    postings.starts.push_back(start);
    for (uint32_t& cell : cells_of(code)) start += std::exchange(cell, start);
  }
  STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
  VisitInLanes<kLanes>(
      codes, cells.data(),
      [rows = postings.rows.as<uint32_t>()](uint32_t row, uint32_t& next) { rows[next++] = row; });
  return postings;
}

}  // namespace

StatusOr<Postings> Postings::Build(const Vector& values, RowSpan unmatched,
                                   const WorkContext& work) {
  constexpr size_t kFewValues = 64;
  constexpr size_t kEntriesPerHashedRow = 16;
  Vector coded = values;
  if (!values.is_dictionary() ||
      values.dictionary()->size() / kEntriesPerHashedRow > values.size()) {
    STARBIT_ASSIGN_OR_RETURN(coded, Intern(values.type(), {&values, 1}, work.cancellation));
  }
  const Vector& dictionary = *coded.dictionary();
  const RowSpan codes(coded.codes(), coded.size());
  STARBIT_ASSIGN_OR_RETURN(Postings postings, dictionary.size() <= kFewValues
                                                  ? SortByValue<4>(dictionary, codes, work)
                                                  : SortByValue<1>(dictionary, codes, work));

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
