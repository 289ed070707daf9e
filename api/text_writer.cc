#include <utility>

#include <absl/strings/str_replace.h>

#include "api/api_access.h"
#include "api/guard.h"
#include "formats/output/row_formatter.h"
#include "starbit/text.h"

namespace starbit {

std::string SqlString(std::string_view text) { return QuoteString(text); }

std::string SqlIdentifier(std::string_view name) {
  return StrCat("\"", absl::StrReplaceAll(ToAbsl(name), {{"\"", "\"\""}}), "\"");
}

TextWriter::TextWriter(std::shared_ptr<const RowFormatter> formatter)
    : formatter_(std::move(formatter)) {}

StatusOr<TextWriter> TextWriter::Make(std::span<const Field> fields, const TextOptions& options) {
  return Guard([&]() -> StatusOr<TextWriter> {
    if (options.format == FileFormat::kParquet) return InvalidArgument("Parquet is not text");
    const ExportOptions of_file = {.header = options.header,
                                   .null_text = options.null_text,
                                   .guard_formulas = options.guard_formulas};
    STARBIT_ASSIGN_OR_RETURN(RowFormatter formatter,
                             RowFormatter::Make(fields, options.format, of_file));
    return TextWriter(std::make_shared<const RowFormatter>(std::move(formatter)));
  });
}

const std::string& TextWriter::header() const { return formatter_->header(); }

void TextWriter::Append(const Batch& batch, std::string& out) const {
  formatter_->Append(ApiAccess::RowsOf(batch), out);
}

}  // namespace starbit
