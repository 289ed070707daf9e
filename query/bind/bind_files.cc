#include "query/bind/bind_files.h"

#include <absl/strings/ascii.h>

namespace starbit {

StatusOr<BoundFiles> BindFiles(const BindContext& context, const ast::Files& files) {
  BoundFiles bound;
  for (const ast::Name& path : files.paths) bound.paths.emplace_back(path.text);
  for (const ast::Option& option : files.options) {
    for (const FileOption& earlier : bound.options) {
      if (!SameName(earlier.name, option.name.text)) continue;
      return context.source.Error(option.name.offset, "the option ", QuoteName(earlier.name),
                                  " is given twice");
    }
    bound.options.push_back({absl::AsciiStrToLower(ToAbsl(option.name.text)), option.value});
  }
  return bound;
}

StatusOr<Relation> BindFileScan(BindContext& context, const ast::Files& files) {
  return context.source.Error(files.paths[0].offset, "a file as a table is not supported");
}

}  // namespace starbit
