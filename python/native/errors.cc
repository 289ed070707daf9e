#include "python/native/errors.h"

#include "starbit/status.h"

namespace starbit::python {
namespace {

const char* ExceptionName(const absl::Status& status) {
  if (IsConstraintViolation(status)) return "IntegrityError";
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return "ProgrammingError";
    case absl::StatusCode::kOutOfRange:
      return "DataError";
    case absl::StatusCode::kAborted:
      return "TransactionConflictError";
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kDeadlineExceeded:
      return "QueryCancelledError";
    case absl::StatusCode::kUnimplemented:
      return "NotSupportedError";
    case absl::StatusCode::kDataLoss:
      return "DatabaseError";
    case absl::StatusCode::kInternal:
      return "InternalError";
    default:
      return "OperationalError";
  }
}

const char* KindName(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kSyntax:
      return "syntax";
    case ErrorKind::kConstraint:
      return "constraint";
    case ErrorKind::kLocked:
      return "locked";
    case ErrorKind::kOther:
      break;
  }
  return nullptr;
}

}  // namespace

nb::str LenientText(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void Raise(const absl::Status& status) {
  if (PyErr_CheckSignals() == 0) {
    const nb::object type = nb::module_::import_("starbit._errors").attr(ExceptionName(status));
    const nb::str message = LenientText({status.message().data(), status.message().size()});
    const nb::object error = type(message);
    const ErrorDetails details = DetailsOf(status);
    if (const char* kind = KindName(details.kind)) error.attr("kind") = nb::str(kind);
    error.attr("cause") = LenientText(details.cause);
    if (!details.remedy.empty()) error.attr("remedy") = LenientText(details.remedy);
    if (details.position)
      error.attr("position") = nb::make_tuple(details.position->line, details.position->column);
    PyErr_SetObject(type.ptr(), error.ptr());
  }
  throw nb::python_error();
}

}  // namespace starbit::python
