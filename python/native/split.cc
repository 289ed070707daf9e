#include "python/native/split.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "python/native/errors.h"
#include "python/native/rows.h"
#include "python/native/waiting.h"
#include "starbit/split.h"

namespace starbit::python {
namespace {

nb::bytes ToBytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

std::vector<std::string> FromEachBytes(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings;
  strings.reserve(list.size());
  for (const nb::bytes& bytes : list) strings.emplace_back(bytes.c_str(), bytes.size());
  return strings;
}

nb::list ListSteps(const SplitQuery& query) {
  constexpr std::array kKindNames = {"ranges", "once", "coordinator", "partitions"};
  nb::list steps;
  for (const QueryStep& step : query.steps()) {
    steps.append(nb::make_tuple(kKindNames[static_cast<size_t>(step.kind)], step.inputs,
                                ToBytes(step.fragment), step.morsels.begin, step.morsels.end,
                                LenientText(step.tables), step.partitions, step.pieces));
  }
  return steps;
}

nb::bytes ComputeStep(SplitQuery& query, size_t step, const std::vector<nb::bytes>& results) {
  std::vector<std::string> inputs = FromEachBytes(results);
  return ToBytes(Unwrap(
      Wait([&] { query.Cancel(); }, [&] { return query.Compute(step, std::move(inputs)); })));
}

Rows FinishQuery(SplitQuery& query, const std::optional<std::vector<nb::bytes>>& results) {
  std::vector<std::string> inputs = results ? FromEachBytes(*results) : std::vector<std::string>();
  const auto finish = [&]() -> absl::StatusOr<Rows> {
    absl::StatusOr<Result> result =
        results ? query.Finish(std::move(inputs)) : query.FinishLocally();
    if (!result.ok()) return result.status();
    return Rows::Start(*std::move(result));
  };
  return Unwrap(Wait([&] { query.Cancel(); }, finish));
}

Fragment OpenFragment(const DatabaseSnapshot& snapshot, const nb::bytes& fragment,
                      const std::vector<nb::bytes>& results, size_t threads, uint64_t memory_bytes,
                      size_t partition) {
  const std::string bytes(fragment.c_str(), fragment.size());
  std::vector<std::string> inputs = FromEachBytes(results);
  return Unwrap(Wait([] {},
                     [&] {
                       return Fragment::Open(snapshot, bytes, std::move(inputs),
                                             {threads, memory_bytes, partition});
                     }));
}

nb::bytes RunFragment(const Fragment& fragment, uint64_t begin, uint64_t end,
                      std::optional<size_t> piece) {
  return ToBytes(Unwrap(
      Wait([&] { fragment.Interrupt(); },
           [&] {
             return piece ? fragment.RunPiece(*piece, {begin, end}) : fragment.Run({begin, end});
           })));
}

}  // namespace

void DefineSplit(nb::module_& module) {
  nb::class_<SplitOptions>(module, "SplitOptions")
      .def(nb::init<bool, uint64_t, size_t, bool, uint64_t>());
  nb::class_<SplitQuery>(module, "SplitQuery")
      .def("steps", ListSteps)
      .def("commit",
           [](const SplitQuery& self) {
             return nb::make_tuple(self.commit().database, self.commit().version);
           })
      .def("compute", ComputeStep)
      .def("finish", FinishQuery, nb::arg("results").none())
      .def("cancel", &SplitQuery::Cancel)
      .def("check_running", [](const SplitQuery& self) { Unwrap(self.CheckRunning()); });
  module.def("open_fragment", OpenFragment);
  nb::class_<Fragment>(module, "Fragment")
      .def("run", RunFragment, nb::arg("begin"), nb::arg("end"), nb::arg("piece").none())
      .def("interrupt", &Fragment::Interrupt)
      .def("stats", [](const Fragment& self) { return ToDict(self.stats()); });
}

}  // namespace starbit::python
