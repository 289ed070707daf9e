#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "compute/aggregate/aggregate_kind.h"
#include "compute/expr/expr_builder.h"
#include "compute/window/window_function.h"

namespace starbit {
namespace {

TEST(FunctionDocsTest, NameEveryFunction) {
  std::ostringstream file;
  file << std::ifstream(STARBIT_SOURCE_DIR "/docs/functions.md").rdbuf();
  const std::string page = file.str();
  for (const auto& names : {FunctionNames(), AggregateNames(), WindowFunctionNames()}) {
    for (const std::string_view name : names) {
      EXPECT_TRUE(page.find(StrCat("`", name, "`")) != std::string::npos ||
                  page.find(StrCat("`", name, "(")) != std::string::npos)
          << name;
    }
  }
}

}  // namespace
}  // namespace starbit
