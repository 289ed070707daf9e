#pragma once

#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "tests/temp_directory.h"
#include "tests/tools/process.h"

namespace starbit {

// Runs programs in a directory of its own, where the database is called db.
class ProgramFixture : public testing::Test {
 protected:
  using Arguments = std::vector<std::string>;

  Process Start(Arguments arguments, const char* program = STARBIT_PROGRAM) const {
    arguments.insert(arguments.begin(), program);
    return {directory.path(), std::move(arguments)};
  }

  Outcome Run(const Arguments& arguments, const std::string& input = "") const {
    Process process = Start(arguments);
    if (!input.empty()) process.Write(input);
    return process.Finish();
  }

  // The standard output of a run that must succeed.
  std::string Output(const Arguments& arguments, const std::string& input = "") const {
    const Outcome outcome = Run(arguments, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  std::string Csv(const std::string& sql) const {
    return Output({"sql", "db", "--format", "csv", "--no-header", "-c", sql});
  }

  static void ExpectError(const Outcome& outcome, const std::string& text, int status = 1) {
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, testing::HasSubstr(text));
  }

  TempDirectory directory;
};

}  // namespace starbit
