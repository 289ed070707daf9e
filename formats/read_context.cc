#include "formats/read_context.h"

#include <algorithm>
#include <utility>

#include "formats/file_options.h"

namespace starbit {

void ReadContext::Warn(std::string warning) {
  constexpr size_t kMaxWarnings = 40;
  if (warnings_.size() > kMaxWarnings) return;
  if (std::find(warnings_.begin(), warnings_.end(), warning) != warnings_.end()) return;
  warnings_.push_back(warnings_.size() < kMaxWarnings ? std::move(warning)
                                                      : "further warnings are left out");
}

std::string ReadContext::Option(std::string_view name) const {
  return NameOption(options.option_style, name);
}

Status ReadContext::Reject(std::string_view place, const RejectedRow& row) {
  constexpr uint64_t kRowsToShow = 5;
  if (rejected_rows_ == options.max_errors) {
    const std::string excess = StrCat("; that is one bad row more than the ", options.max_errors,
                                      StrCat(" that ", Option("max_errors"), " allows"));
    const std::string way_out = StrCat(" (", Option(is_for_query ? "ignore_errors" : "max_errors"),
                                       " can leave bad rows out)");
    return InvalidArgument(place, ": ", row.problem, options.max_errors > 0 ? excess : way_out);
  }
  ++rejected_rows_;
  if (reject_sink) return reject_sink(row);
  if (rejected_rows_ <= kRowsToShow) Warn(StrCat("left out ", place, ": ", row.problem));
  return OkStatus();
}

}  // namespace starbit
