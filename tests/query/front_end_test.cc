// What SQL tests cannot show of the parser, the binder and the settings.

#include <string>

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "query/optimize/optimizer.h"
#include "query/sql/statement_limits.h"
#include "tests/query/fake_catalog.h"

namespace starbit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The error of parsing, binding and optimizing, or nothing.
std::string ErrorOf(std::string_view sql) {
  StatusOr<BoundStatement> bound = ShopCatalog().BindSql(sql);
  if (!bound.ok()) return std::string(MessageOf(bound.status()));
  auto* query = std::get_if<BoundQuery>(&*bound);
  return query == nullptr ? "" : std::string(MessageOf(Optimize(query->plan, ShopCatalog(), {})));
}

template <typename Statement>
Statement BindAs(std::string_view sql) {
  return std::get<Statement>(ShopCatalog().BindSql(sql).value());
}

std::string Repeat(std::string_view text, int times) {
  std::string repeated;
  for (int i = 0; i < times; ++i) repeated += text;
  return repeated;
}

std::string Nest(std::string_view open, std::string_view core, std::string_view close, int depth) {
  return StrCat(Repeat(open, depth), core, Repeat(close, depth));
}

TEST(ParserTest, PointsIntoTheScript) {
  EXPECT_EQ(MessageOf(Parse("SELECT 'é' +\n\t'ü' FROM", {10, 5}).status()),
            "line 11, column 10: expected a table name, found the end of the statement\n"
            "   'ü' FROM\n"
            "           ^");
  EXPECT_THAT(std::string(MessageOf(Parse("SELECT )", {3, 5}).status())),
              HasSubstr("line 3, column 12"));
  EXPECT_LT(ErrorOf(StrCat("SELECT ", Repeat("1, ", 5000), ")", Repeat(", 1", 5000))).size(), 400U);
}

TEST(ParserTest, RefusesBytesThatAreNotText) {
  EXPECT_EQ(ErrorOf("SELECT 'é\xff'"),
            "line 1, column 10: the statement is not valid UTF-8\n  SELECT 'é?'\n           ^");
  EXPECT_THAT(ErrorOf(std::string("SELECT 1\0", 9)), HasSubstr("control character"));
}

TEST(ParserTest, KnowsWhichStatementsWrite) {
  for (const char* sql :
       {"SELECT 1;", "(VALUES (1))", "EXPLAIN DELETE FROM t", "SET a = 1", "SHOW TABLES",
        "DESCRIBE t", "COPY t TO 'f'", "BEGIN", "COMMIT", "ROLLBACK"}) {
    EXPECT_FALSE(Parse(sql, {}).value().writes()) << sql;
  }
  for (const char* sql : {"INSERT INTO t SELECT 1", "DELETE FROM t", "TRUNCATE t", "DROP INDEX i",
                          "OPTIMIZE TABLE t FINAL"}) {
    EXPECT_TRUE(Parse(sql, {}).value().writes()) << sql;
  }
}

TEST(ParserTest, SurvivesEveryTruncation) {
  for (const std::string_view sql :
       {"SELECT DISTINCT s.*, CASE qty WHEN 1 THEN -2::INT END x, EXTRACT(YEAR FROM DATE "
        "'2020-01-01') "
        "FROM (sale s LEFT JOIN (VALUES (1)) v(a) ON a IS NOT DISTINCT FROM qty), shop /* c */ "
        "WHERE kind NOT LIKE 'a''' ESCAPE '!' AND id NOT IN (1, boss) ORDER BY 1 NULLS FIRST LIMIT "
        "1",
        "CREATE TABLE t (a DECIMAL(9,2) NOT NULL DEFAULT 1 CODEC(ZSTD(3)), \"b\" INT, UNIQUE (a)) "
        "PARTITION BY b % 2 PRIMARY KEY (a, b) ORDER BY a",
        "CREATE JOIN INDEX i ON sale(s.kind) FROM sale JOIN shop s ON shop_id = id",
        "WITH w (d) AS (SELECT day FROM sale UNION ALL (VALUES (1))) SELECT d, GROUPING(d), "
        "sum(count(*) FILTER (WHERE d > ALL (SELECT 1))) OVER (x ROWS 1 PRECEDING EXCLUDE TIES), "
        "now() - INTERVAL 1 DAY FROM w SEMI JOIN numbers(3) ON (d, 1) IN ((SELECT number, 1)) "
        "GROUP BY GROUPING SETS (ROLLUP (d), ()) WINDOW x AS (ORDER BY d) FETCH FIRST ROW ONLY",
        "CREATE OR REPLACE TABLE t (a Nullable(Int8)) ENGINE = MergeTree ORDER BY tuple() AS FROM "
        "numbers(1)",
        "COPY sale (qty) FROM ['a', 'b'] WITH (header, delimiter = ';', order_by (qty))",
        "UPDATE sale s SET qty = DEFAULT, day = 1e1 WHERE s.qty BETWEEN 1 AND 2"}) {
    EXPECT_EQ(ErrorOf(sql), "");
    for (size_t size = 0; size < sql.size(); ++size) {
      const std::string error = ErrorOf(std::string(sql.substr(0, size)));
      EXPECT_TRUE(error.empty() || error.starts_with("line 1, column ")) << error;
    }
  }
}

TEST(LimitsTest, RefuseDeepStatements) {
  constexpr int kDepth = 50'000;
  for (const std::string& tail :
       {Nest("(", "1", ")", kDepth), Nest("NOT ", "true", "", kDepth), Nest("- ", "1", "", kDepth),
        Nest("", "1", " + 1", kDepth), Nest("", "1", "::INT", kDepth),
        Nest("abs(", "1", ")", kDepth), Nest("CASE WHEN true THEN ", "1", " END", kDepth),
        Nest("", "1", " IS NULL", kDepth), "* FROM " + Nest("(", "sale", ")", kDepth),
        "* FROM " + Nest("(SELECT * FROM ", "sale", ")", kDepth),
        Nest("(SELECT ", "1", ")", kDepth), Nest("(", "SELECT 1", ")", kDepth),
        Nest("~ ", "1", "", kDepth), Nest("position(", "'a'", " IN 'b')", kDepth),
        Nest("sum(1) OVER (ROWS ", "1", " PRECEDING)", kDepth),
        "1::" + Nest("Nullable(", "INT", ")", kDepth),
        "1 GROUP BY " + Nest("GROUPING SETS (", "1", ")", kDepth),
        "1 FROM sale" + Repeat(" JOIN sale", kDepth),
        Nest("(SELECT ", "1", Repeat(" + 1", 300) + ")", 50)}) {
    EXPECT_THAT(ErrorOf("SELECT " + tail), HasSubstr("nests deeper than")) << tail.substr(0, 30);
  }
  EXPECT_THAT(ErrorOf("SELECT 1 FROM sale" + Repeat(", sale", kDepth)), HasSubstr("tables"));
  EXPECT_THAT(ErrorOf(StrCat("SELECT ", Nest("(", "qty = 1", ") BETWEEN false AND true", 60),
                             " FROM sale")),
              HasSubstr("terms"));
}

// `step` for each number from 1 to `count`, with $0 for that number and $1 for the one before.
std::string Chain(std::string_view step, int count) {
  std::string chain;
  for (int i = 1; i <= count; ++i) absl::SubstituteAndAppend(&chain, ToAbsl(step), i, i - 1);
  return chain;
}

TEST(LimitsTest, RefuseStatementsThatExpandTooFar) {
  const std::string with = "WITH t0 AS (SELECT qty FROM sale)";
  for (const auto& [sql, error] : std::vector<std::pair<std::string, std::string>>{
           {"SELECT qty AS a0" + Chain(", a$1 + a$1 AS a$0", 60) + " FROM sale", "uses of aliases"},
           {"SELECT qty > 0 AS a0" + Chain(", a$1 BETWEEN false AND true AS a$0", 60) +
                " FROM sale",
            "uses of aliases"},
           {with + Chain(", t$0 AS NOT MATERIALIZED (SELECT a.qty FROM t$1 a, t$1 b)", 60) +
                " FROM t60",
            "more than 1000 tables"},
           {with + Chain(", t$0 AS (SELECT DISTINCT qty FROM t$1 ORDER BY 1 LIMIT 5)", 400) +
                " FROM t400",
            "plan nests deeper"},
           {"SELECT 1 FROM sale ORDER BY day" + Chain(", qty + $0", 20'000),
            "more than 10000 items"},
           {"SELECT 1 FROM sale HAVING 1 IN (0" + Repeat(", sum(qty)", 30'000) + ")",
            "more than 20000 groups, aggregates"},
           {"SELECT 1" + Chain(", rank() OVER (ORDER BY qty + $0)", 2000) + " FROM sale",
            "more than 1000 tables"},
           {"SELECT 1" + Repeat(" UNION SELECT 1 EXCEPT SELECT 2", 50'000),
            "more than 1000 tables"}}) {
    EXPECT_THAT(ErrorOf(sql), HasSubstr(error)) << sql.substr(0, 90);
  }
}

TEST(LimitsTest, AllowLongStatements) {
  std::string list = "0";
  std::string joins = "shop t0";
  for (int i = 1; i < 100'000; ++i) list += StrCat(", ", i);
  for (int i = 1; i < kMaxJoinedTables; ++i)
    joins += StrCat(" JOIN shop t", i, " ON t", i, ".boss = t", i - 1, ".boss");
  for (const std::string& sql :
       {StrCat("SELECT 1 FROM sale WHERE qty IN (", list, ")"),
        "SELECT 1 FROM sale WHERE qty = 0" + Repeat(" OR qty = 1 AND day = 2", 20'000),
        "SELECT 1 FROM sale WHERE qty = 0" + Repeat(" AND qty = 1", 20'000),
        "INSERT INTO town VALUES (0, 'a')" + Repeat(", (1, 'b')", 100'000),
        StrCat("SELECT qty", Repeat(" + qty", kMaxExprHeight - 1), " FROM sale"),
        StrCat("SELECT ", Nest("abs(", "qty", ")", kMaxNesting - 2), " FROM sale"),
        "SELECT * FROM " + Nest("(SELECT * FROM ", "sale", ")", kMaxNesting / 2 - 1),
        "SELECT 1 FROM sale WHERE " + Repeat("(", 5000) + "qty = 0" + Chain(" OR qty = $0)", 5000),
        "SELECT 0" + Chain(" UNION ALL SELECT $0", 2000),
        "WITH t0 AS (SELECT qty FROM sale)" +
            Chain(", t$0 AS (SELECT qty + qty AS qty FROM t$1)", 300) + " FROM t300",
        "WITH t0 AS (SELECT qty FROM sale)" + Chain(", t$0 AS (FROM t$1 UNION ALL FROM t$1)", 100) +
            " FROM t100",
        "SELECT 1 FROM " + joins}) {
    EXPECT_EQ(ErrorOf(sql), "") << sql.substr(0, 50);
  }
}

TEST(BinderTest, NamesAndTypesResultColumns) {
  std::vector<std::string> fields;
  for (const Field& field : BindAs<BoundQuery>("SELECT QTY, qty AS \"A b\", qty +  1, NULL, 0.50, "
                                               "3000000000, 1e0, t.* FROM sale, system.tables t")
                                .fields) {
    fields.push_back(StrCat(field.name, ": ", field.type.ToString()));
  }
  EXPECT_THAT(fields, ElementsAre("qty: INTEGER", "A b: INTEGER", "qty +  1: INTEGER",
                                  "NULL: INTEGER", "0.50: DECIMAL(3,2)", "3000000000: BIGINT",
                                  "1e0: DOUBLE", "name: VARCHAR"));
}

TEST(BinderTest, BindsParametersAsConstants) {
  const ParsedStatement parsed = Parse("SELECT ?, $3, (SELECT ?), (SELECT ?) LIMIT ?2", {}).value();
  ASSERT_EQ(parsed.parameter_count, 5U);
  for (const Value& value : {Value::Varchar("'; DROP TABLE sale"), Value::Boolean(true)}) {
    const std::vector values = {value, Value::BigInt(7), value, Value::BigInt(1), value};
    const BoundQuery query = std::get<BoundQuery>(Bind(parsed, ShopCatalog(), values).value());
    EXPECT_EQ(query.fields[1].type, value.type());
    EXPECT_EQ(query.fields[2].type, Type(TypeId::kBigInt));
    EXPECT_EQ(query.fields[3].type, value.type());
  }
  EXPECT_EQ(ErrorOf("SELECT ?"), "the statement has 1 parameter, but 0 values were given");
  EXPECT_THAT(ErrorOf("CREATE VIEW v AS SELECT ?"), HasSubstr("a view cannot have parameters"));
}

TEST(BinderTest, SharesOnlyTheQueriesThatAreReadTwice) {
  const Plan plan = BindAs<BoundQuery>(
                        "WITH once AS (FROM sale), twice AS (FROM once), never AS (FROM once) "
                        "SELECT 1 FROM twice a, twice b")
                        .plan;
  ASSERT_EQ(plan.shared.size(), 1U);
  EXPECT_EQ(plan.shared[0].name, "twice");
}

TEST(BinderTest, BindsCreateTable) {
  const TableSchema schema = BindAs<BoundCreateTable>(
                                 "CREATE TABLE t (a INT8 DEFAULT -1 NOT NULL, b CHARACTER "
                                 "VARYING(3) UNIQUE CODEC(ZSTD(9)), "
                                 "c NUMERIC, PRIMARY KEY (c, b)) PARTITION BY a // 10")
                                 .schema;
  EXPECT_EQ(schema.columns[0].default_value, Value::BigInt(-1));
  EXPECT_EQ(schema.columns[1].max_characters, 3U);
  EXPECT_EQ(schema.columns[1].codec.level, 9);
  EXPECT_EQ(schema.columns[2].type, Type::Decimal(18, 3));
  EXPECT_TRUE(schema.columns[2].not_null);
  EXPECT_THAT(schema.sort_key, ElementsAre(2, 1));
  EXPECT_THAT(schema.unique_keys, ElementsAre(ElementsAre(1)));
  EXPECT_THAT(ColumnsOf(*schema.partition_by), ElementsAre(0));
}

TEST(BinderTest, BindsThePathOfAJoinIndex) {
  const auto path = [](std::string_view rest) {
    return BindAs<BoundCreateIndex>(StrCat("CREATE JOIN INDEX i ON ", rest)).index.path;
  };
  const auto hop = [](std::vector<ColumnId> key, std::string_view table) {
    return JoinHop{std::move(key), ShopCatalog().FindTable(table, "")->id};
  };
  EXPECT_THAT(
      path("sale(t.name) FROM town t, shop, sale WHERE t.id = town_id AND shop_id = shop.id"),
      ElementsAre(hop({0}, "shop"), hop({1}, "town")));
  EXPECT_THAT(path("sale(staff) FROM sale JOIN rota ON shop = shop_id AND sale.day = rota.day"),
              ElementsAre(hop({2, 0}, "rota")));
  EXPECT_THAT(
      path("shop(c.kind) FROM shop b JOIN shop a ON a.boss = b.id JOIN shop c ON b.town_id = c.id"),
      ElementsAre(hop({3}, "shop"), hop({1}, "shop")));
}

TEST(SettingsTest, ReadsUnitsAndKeepsItsValueOnAnError) {
  Settings settings;
  EXPECT_EQ(settings.Set("MEMORY_LIMIT", "1.5 gb"), OkStatus());
  EXPECT_EQ(settings.Set("timeout", "250ms"), OkStatus());
  for (const char* bad :
       {"", "12", "-1GB", "0GB", "1e30TB", "1.2.3s", "0.1us", "99999999999999h"}) {
    EXPECT_FALSE(settings.Set("memory_limit", bad).ok()) << bad;
    EXPECT_FALSE(settings.Set("timeout", bad).ok()) << bad;
  }
  EXPECT_EQ(settings.memory_limit_bytes, 1'500'000'000U);
  EXPECT_EQ(settings.timeout.count(), 250'000);
}

}  // namespace
}  // namespace starbit
