#include "python/native/rows.h"

#include <algorithm>
#include <utility>

#include "python/native/errors.h"
#include "python/native/streams.h"
#include "python/native/values.h"
#include "python/native/waiting.h"
#include "starbit/stats_by_name.h"

namespace starbit::python {
namespace {

constexpr size_t kRowsAhead = 2048;

}  // namespace

absl::StatusOr<Rows> Rows::Start(Result result) {
  Rows rows(std::move(result));
  const absl::StatusOr<Batch> first = rows.result_->Peek(kRowsAhead);
  if (!first.ok()) return first.status();
  rows.NoteComputed(*first);
  return rows;
}

Rows::~Rows() {
  if (result_ == nullptr || finished_) return;
  // Stopping a query waits for its threads, which may need the GIL to read Parquet.
  const WithoutGil released;
  result_.reset();
}

QueryStats Rows::stats() const {
  QueryStats all = result_->stats();
  const uint64_t peak = std::max(all.peak_memory_bytes, elsewhere_.peak_memory_bytes);
  for (const NamedStatistic& statistic : kNamedStatistics) {
    all.*statistic.member += elsewhere_.*statistic.member;
  }
  all.peak_memory_bytes = peak;
  return all;
}

void Rows::AddStats(const nb::dict& figures) {
  for (const NamedStatistic& statistic : kNamedStatistics) {
    const nb::str name = LenientText(statistic.name);
    if (figures.contains(name)) elsewhere_.*statistic.member += nb::cast<uint64_t>(figures[name]);
  }
}

void Rows::NoteComputed(const Batch& peeked) {
  computed_rows_ = peeked.row_count();
  finished_ = computed_rows_ < kRowsAhead;
}

nb::list Rows::Fetch(size_t count) {
  nb::list rows;
  while (count > 0) {
    if (computed_rows_ == 0) {
      if (finished_) break;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      NoteComputed(
          Unwrap(Wait([&] { result_->Cancel(); }, [&] { return result_->Peek(kRowsAhead); })));
      continue;
    }
    const std::optional<Batch> batch = Unwrap(result_->Next(std::min(count, computed_rows_)));
    if (!batch) break;
    computed_rows_ -= batch->row_count();
    count -= batch->row_count();
    AppendRows(*batch, rows);
  }
  return rows;
}

nb::list Rows::Peek(size_t count) {
  nb::list rows;
  AppendRows(Unwrap(Wait([&] { result_->Cancel(); }, [&] { return result_->Peek(count); })), rows);
  return rows;
}

nb::capsule Rows::ToArrowStream() {
  ArrowArrayStream stream = {};
  Unwrap(result_->ToArrowStream(&stream));
  computed_rows_ = 0;
  finished_ = false;
  // Its reader may hold the GIL, and cannot see Ctrl-C.
  stream = Surround(stream, [result = result_](absl::FunctionRef<int()> call) {
    return Wait([&] { result->Cancel(); }, call);
  });
  return ToCapsule(stream);
}

nb::dict ToDict(const QueryStats& stats) {
  nb::dict figures;
  for (const NamedStatistic& statistic : kNamedStatistics) {
    figures[LenientText(statistic.name)] = stats.*statistic.member;
  }
  return figures;
}

}  // namespace starbit::python
