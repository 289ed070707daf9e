#include "python/native/object_storage.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <exception>

#include "python/native/errors.h"
#include "python/native/interpreter_exit.h"
#include "python/native/waiting.h"
#include "starbit/object_storage.h"

namespace starbit::python {
namespace {

absl::StatusOr<std::optional<Credentials>> AskPythonForKeys(std::string_view bucket) {
  const PythonPass pass;
  if (!pass.is_held()) return absl::CancelledError("the interpreter is ending");
  const nb::gil_scoped_acquire acquired;
  try {
    using Keys = std::tuple<std::string, std::string, std::string, std::optional<int64_t>>;
    const auto keys = nb::cast<std::optional<Keys>>(
        nb::module_::import_("starbit._credentials").attr("ask")(bucket));
    if (!keys) return std::nullopt;
    const auto& [id, secret, token, expires] = *keys;
    Credentials credentials{id, secret, token};
    if (expires) credentials.expires = std::chrono::system_clock::from_time_t(*expires);
    return credentials;
  } catch (const nb::python_error& raised) {
    return absl::FailedPreconditionError(std::string("the callback raised ") +
                                         nb::repr(raised.value()).c_str());
  }
}

void CloseWithoutGil(const std::function<void()>& close) {
  const WithoutGil released;
  close();
}

}  // namespace

void DefineObjectStorage(nb::module_& module) {
  module.def("is_url", [](const nb::bytes& path) { return IsUrl({path.c_str(), path.size()}); });
  module.def("ask_python_for_keys", [](bool asks) {
    SetCredentialsCallback(asks ? AskPythonForKeys : nullptr, CloseWithoutGil);
  });
}

}  // namespace starbit::python
