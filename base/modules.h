#pragma once

// A module is a shared library that holds a heavy dependency, and is loaded on first use.

#include <string_view>

#include "base/status.h"

namespace starbit {

struct Module {
  std::string_view title;     // As in "the Parquet module".
  const char* file;           // It is looked for beside Starbit's own binary,
  const char* variable;       // unless this environment variable names it.
  const char* symbol;         // What it exports.
  std::string_view built_if;  // As in "where libcurl is installed".
};

// The address of its symbol. It stays loaded. Unimplemented if this build lacks it.
StatusOr<const void*> LoadModule(const Module& module);

}  // namespace starbit
