#include "formats/file_table.h"

namespace starbit {

StatusOr<std::shared_ptr<const FileTable>> FileTable::Open(const std::vector<std::string>&,
                                                           const LoadOptions&, const WorkContext&) {
  return absl::UnimplementedError("a file as a table is not supported");
}

}  // namespace starbit
