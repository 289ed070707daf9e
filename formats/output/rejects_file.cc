#include "formats/output/rejects_file.h"

#include <filesystem>
#include <utility>

#include <absl/strings/escaping.h>

#include "compute/text/text.h"

namespace starbit {
namespace {

Vector OneText(std::string_view text) {
  return Vector::Repeat(
      Value::Varchar(IsValidUtf8(text) ? std::string(text) : absl::CHexEscape(ToAbsl(text))), 1);
}

}  // namespace

StatusOr<RejectsFile> RejectsFile::Create(const std::string& path,
                                          std::span<const std::string> inputs,
                                          const WorkContext& work) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path, input, ignored)) {
      return InvalidArgument("the file for rejects, ", path, ", is also being loaded");
    }
  }
  const std::vector<Field> fields = {{"file", TypeId::kVarchar},
                                     {"line", TypeId::kBigInt},
                                     {"error", TypeId::kVarchar},
                                     {"record", TypeId::kVarchar}};
  const bool is_json = HintsOfName(path).format == FileFormat::kJsonLines;
  STARBIT_ASSIGN_OR_RETURN(
      auto writer, TextFileWriter::Create(path, fields, {.guard_formulas = !is_json}, work));
  return RejectsFile(std::move(writer));
}

Status RejectsFile::Add(const RejectedRow& row) {
  const Vector line = Vector::Repeat(Value::BigInt(static_cast<int64_t>(row.line)), 1);
  return writer_->Append({{OneText(row.file), line, OneText(row.problem), OneText(row.record)}, 1});
}

}  // namespace starbit
