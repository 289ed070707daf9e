#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace starbit::oracle {

// Makes small tables and random queries over them, which mean the same in Starbit and in SQLite and
// cannot fail. The rows have NULLs, orphans and duplicates.
class QueryGenerator {
 public:
  explicit QueryGenerator(uint32_t seed) : random_(seed) {}

  // The statements that create and fill the tables.
  std::vector<std::string> Tables();
  // Those that index them, for Starbit alone.
  static std::vector<std::string> Indexes();

  std::string Query();

 private:
  using Columns = std::vector<std::string>;

  // The integer columns that an expression may read.
  struct Scope {
    Columns own;
    Columns outer;
  };

  // Something that can follow FROM. Its first column is often a key.
  struct Relation {
    std::string sql;
    Columns columns;
    bool is_join = false;
  };

  // The random numbers are drawn one statement at a time, since C++ leaves the order of arguments
  // open and a seed must give the same queries with every compiler.
  size_t Below(size_t bound) { return random_() % bound; }
  bool Percent(size_t chance) { return Below(100) < chance; }
  std::string Pick(const std::vector<std::string>& choices) {
    return choices[Below(choices.size())];
  }

  std::string Constant();
  std::string Column(const Scope& scope);
  std::string Value(const Scope& scope, int depth);
  std::string Predicate(const Scope& scope, int depth);
  std::string Aggregate(const Columns& columns);
  std::string ScalarSubquery(const Scope& scope, int depth);
  std::string SubqueryTest(const Scope& scope, int depth);

  Relation Table();
  Relation From(const Columns& outer, size_t tables, int depth);
  // " FROM ... WHERE ...", with the columns that it brings.
  Relation FromWhere(const Columns& outer, size_t tables, int depth);
  // Its columns are c0, c1 and so on.
  std::string Select(const Columns& outer, size_t width, int depth);

  std::mt19937 random_;
  int aliases_ = 0;
  bool has_cte_ = false;
};

}  // namespace starbit::oracle
