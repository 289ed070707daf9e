#include "base/status.h"

#include <cstdio>
#include <cstdlib>

#include "base/bytes.h"

namespace starbit {
namespace {

constexpr char kDetailsPayload[] = "starbit/details";

}  // namespace

Status MakeError(absl::StatusCode code, const ErrorDetails& details, std::string_view message) {
  const std::string usual =
      StrCat(details.cause, details.remedy.empty() ? "" : "; ", details.remedy);
  Status status(code, ToAbsl(message.empty() ? usual : message));
  ByteWriter out;
  out.Varint(static_cast<uint8_t>(details.kind));
  for (const std::string* text : {&details.cause, &details.remedy, &details.file})
    out.String(*text);
  if (details.position) {
    out.Varint(details.position->line);
    out.Varint(details.position->column);
  }
  status.SetPayload(kDetailsPayload, absl::Cord(out.Finish()));
  if (details.kind == ErrorKind::kConstraint) status.SetPayload(kConstraintViolationPayload, {});
  return status;
}

Status internal::MakePlainError(absl::StatusCode code, std::string cause, std::string& remedy) {
  if (remedy.empty()) return {code, cause};
  return MakeError(code, {.cause = std::move(cause), .remedy = std::move(remedy)});
}

ErrorDetails DetailsOf(const Status& status) {
  const auto payload = status.GetPayload(kDetailsPayload);
  if (!payload) return {.cause = std::string(status.message())};
  const std::string bytes(*payload);
  ByteReader in(bytes);
  ErrorDetails details{static_cast<ErrorKind>(in.Varint())};
  for (std::string* text : {&details.cause, &details.remedy, &details.file}) *text = in.String();
  if (!in.rest().empty()) details.position = TextPosition{in.Varint(), in.Varint()};
  return details;
}

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  const std::string message = StrCat(context, ": ", MessageOf(status));
  if (!status.GetPayload(kDetailsPayload)) return {status.code(), message};
  ErrorDetails details = DetailsOf(status);
  details.cause = StrCat(context, ": ", details.cause);
  return MakeError(status.code(), details, message);
}

Status WithKind(const Status& status, ErrorKind kind) {
  if (status.ok()) return status;
  ErrorDetails details = DetailsOf(status);
  details.kind = kind;
  return MakeError(status.code(), details, MessageOf(status));
}

Status WithoutPosition(const Status& status) {
  ErrorDetails details = DetailsOf(status);
  if (!std::exchange(details.position, std::nullopt)) return status;
  return MakeError(status.code(), details);
}

void AssertionFailed(const char* condition, const char* file, int line) {
  (void)std::fprintf(stderr, "starbit: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace starbit
