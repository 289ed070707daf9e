// What a caller can learn of a statement without running it, and of an error without parsing it.

#include <absl/strings/str_join.h>

#include "base/strings.h"
#include "starbit/usage.h"
#include "tests/api/api_helpers.h"
#include "tests/temp_directory.h"

namespace starbit::describe_test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

std::string FieldsText(std::span<const Field> fields) {
  return absl::StrJoin(fields, ", ", [](std::string* out, const Field& field) {
    *out += StrCat(field.name, " ", field.type.ToString());
  });
}

class DescribeTest : public StarFixture {
 protected:
  std::string Describe(std::string_view sql, const std::vector<Scalar>& parameters = {}) {
    const auto fields = db.Describe(db.Prepare(sql).value(), parameters);
    return fields.ok() ? FieldsText(*fields) : DetailsOf(fields.status()).cause;
  }
};

TEST_F(DescribeTest, GivesTheColumnsThatQueryDoes) {
  for (const char* sql :
       {"SELECT city, sum(qty), avg(qty) AS mean FROM sale JOIN shop ON shop_id = id GROUP BY 1",
        "SELECT *, NULL, INTERVAL 1 DAY FROM shop", "SELECT 1 UNION SELECT 2.5", "SHOW TABLES",
        "DESCRIBE shop", "SELECT * FROM system.parts", "EXPLAIN SELECT 1", "SET threads = 1",
        "INSERT INTO sale VALUES (1, 1, 1)", "CREATE TABLE copied AS SELECT * FROM shop"}) {
    const std::string described = Describe(sql);
    EXPECT_EQ(described, FieldsText(db.Query(sql).value().fields())) << sql;
  }
}

TEST_F(DescribeTest, RunsNothing) {
  EXPECT_EQ(Describe("SELECT qty // (qty - qty) AS q FROM sale"), "q INTEGER");
  EXPECT_EQ(Describe("DELETE FROM sale"), "");
  EXPECT_EQ(Describe("DROP TABLE sale"), "");
  EXPECT_EQ(RowsText(db.Query("SELECT count(*) FROM sale")), "4;");
}

TEST_F(DescribeTest, TypesParametersByTheirValuesIfThereAreAny) {
  EXPECT_EQ(Describe("SELECT ? AS p", {1.5}), "p DOUBLE");
  EXPECT_EQ(Describe("SELECT ? AS p", {"a"}), "p VARCHAR");
  EXPECT_EQ(Describe("SELECT city FROM shop WHERE id IN (?, ?) AND city LIKE ? LIMIT ? OFFSET ?"),
            "city VARCHAR");
  EXPECT_THAT(Describe("SELECT ? AS p", {1, 2}), HasSubstr("parameter"));
}

TEST_F(DescribeTest, SeesTheSchemaOfItsTransaction) {
  ASSERT_EQ(db.Execute("BEGIN; ALTER TABLE country ADD COLUMN since DATE"), absl::OkStatus());
  EXPECT_EQ(Describe("SELECT since FROM country"), "since DATE");
  ASSERT_EQ(db.Execute("ROLLBACK"), absl::OkStatus());
  EXPECT_EQ(Describe("SELECT since FROM country"), "there is no column since");
}

class UsageTest : public StarFixture {
 protected:
  QueryUsage UsageOf(const std::string& sql) { return db.UsageOf({sql}).value(); }
};

TEST_F(UsageTest, LooksThroughViewsAndTellsRolesApart) {
  ASSERT_EQ(db.Execute("CREATE VIEW place (town, key) AS SELECT city, id FROM shop"),
            absl::OkStatus());
  const QueryUsage usage = UsageOf(
      "SELECT sum(qty) FROM sale JOIN place a ON shop_id = a.key JOIN place b ON from_id = b.key "
      "WHERE a.town IN ('Oslo', ?) AND length(b.town) > 3");
  EXPECT_THAT(usage.sources, ElementsAre("sale", "shop", "shop"));
  using Column = QueryUsage::Column;
  EXPECT_THAT(usage.equalities,
              testing::UnorderedElementsAre(std::pair(Column{0, 1}, Column{1, 0}),
                                            std::pair(Column{0, 2}, Column{2, 0})));
  EXPECT_THAT(usage.filtered, testing::IsSupersetOf({Column{1, 1}, Column{2, 1}}));
  EXPECT_THAT(usage.looked_up,
              testing::AllOf(testing::Not(IsEmpty()), testing::Each(Column{1, 1})));
  EXPECT_THAT(usage.counted, IsEmpty());
}

TEST_F(UsageTest, NamesTheGroupsOnlyOfAPlainCount) {
  EXPECT_THAT(UsageOf("SELECT shop_id, count(*) FROM sale GROUP BY 1").counted,
              ElementsAre(FieldsAre(0, 1)));
  EXPECT_THAT(UsageOf("SELECT shop_id, sum(qty) FROM sale GROUP BY 1").counted, IsEmpty());
  EXPECT_THAT(UsageOf("SELECT shop_id, count(*) FROM sale WHERE qty > 1 GROUP BY 1").counted,
              IsEmpty());
}

TEST_F(UsageTest, AParameterFiltersAsAnyValueWould) {
  for (const char* condition :
       {"id = ?", "? < id", "id BETWEEN ? AND ?", "id IN (?)", "id = CAST(? AS BIGINT) + 1",
        "city = ?", "lower(city) <> ?", "city LIKE ?", "id / 2 > ?"}) {
    EXPECT_THAT(UsageOf(StrCat("SELECT 1 FROM shop WHERE ", condition)).filtered,
                testing::Not(IsEmpty()))
        << condition;
  }
}

TEST_F(UsageTest, ReadsTheQueryOfAWriteWithoutRunningIt) {
  EXPECT_THAT(UsageOf("DELETE FROM sale WHERE shop_id = ?").looked_up,
              ElementsAre(FieldsAre(0, 1)));
  EXPECT_THAT(UsageOf("UPDATE shop SET id = id + 2 WHERE city > 'M'").filtered,
              ElementsAre(FieldsAre(0, 1)));
  EXPECT_EQ(RowsText(db.Query("SELECT max(id) FROM shop")), "2;");
  EXPECT_THAT(DetailsOf(db.UsageOf({"DROP TABLE sale", {7, 3}}).status()).position,
              Optional(FieldsAre(7, 3)));
}

class ErrorDetailsTest : public StarFixture {
 protected:
  ErrorDetails ErrorOf(std::string_view sql) { return DetailsOf(db.Execute(sql)); }

  TempDirectory directory;
};

TEST_F(ErrorDetailsTest, SeparatesCausePositionAndRemedy) {
  EXPECT_THAT(ErrorOf("SELECT 1;\nSELECT 'é', qtty FROM sale"),
              FieldsAre(ErrorKind::kOther, "there is no column qtty", "did you mean qty?",
                        Optional(FieldsAre(2, 13)), ""));
  EXPECT_THAT(DetailsOf(absl::InternalError("not ours; at all")),
              FieldsAre(ErrorKind::kOther, "not ours; at all", "", testing::Eq(std::nullopt), ""));
  EXPECT_EQ(DetailsOf(absl::OkStatus()).cause, "");
  EXPECT_EQ(ErrorOf("SET memory_limit = '1MB'; SELECT count(*) FROM "
                    "(SELECT ntile(3) OVER (ORDER BY number) n FROM numbers(1000000)) WHERE n = 1")
                .remedy,
            "raise it with SET memory_limit");
}

TEST_F(ErrorDetailsTest, TellsKindsApart) {
  for (const char* sql : {"SELECT 1 +", "SELECT 'open", "SELEC 1", "SELECT /* open"}) {
    EXPECT_EQ(ErrorOf(sql).kind, ErrorKind::kSyntax) << sql;
  }
  EXPECT_EQ(ErrorOf("INSERT INTO shop (id) VALUES (1)").kind, ErrorKind::kConstraint);
  EXPECT_EQ(ErrorOf("UPDATE shop SET id = NULL").kind, ErrorKind::kConstraint);

  const Database impatient = Database::Open(directory.path(), {.lock_timeout = {}}).value();
  Connection writer = impatient.Connect();
  ASSERT_EQ(writer.Execute("BEGIN; CREATE TABLE a (n INTEGER)"), absl::OkStatus());
  EXPECT_EQ(DetailsOf(impatient.Connect().Execute("CREATE TABLE b (n INTEGER)")).kind,
            ErrorKind::kLocked);
}

TEST_F(ErrorDetailsTest, APositionIsAlwaysInTheCallersText) {
  ASSERT_EQ(
      db.Execute("CREATE VIEW a AS SELECT code FROM country; CREATE VIEW b AS SELECT * FROM a;"
                 "DROP TABLE country"),
      absl::OkStatus());
  EXPECT_THAT(ErrorOf("SELECT 1\nFROM b").position, Optional(FieldsAre(2, 6)));

  const std::string file = directory.Write("f.csv", "id\n1\n");
  EXPECT_EQ(DetailsOf(db.Load("t", {file}, {.types = {{"id", "WHOLE"}}}).status()).position,
            std::nullopt);
  EXPECT_EQ(DetailsOf(db.Scan({.table = "sale", .columns = {"qtty"}}).status()).position,
            std::nullopt);
}

TEST_F(ErrorDetailsTest, NamesADamagedFile) {
  const std::string path = directory.PathOf("db");
  ASSERT_EQ(Database::Open(path).value().Connect().Execute(
                "CREATE TABLE t AS SELECT number * number % 1000003 AS n FROM numbers(50000)"),
            absl::OkStatus());
  std::string part;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".part") part = "db/" + entry.path().filename().string();
  }
  std::string bytes = directory.Read(part);
  bytes.at(bytes.size() / 2) ^= 1;
  const std::string damaged = directory.Write(part, bytes);
  const absl::Status status =
      Database::Open(path).value().Connect().Execute("SELECT sum(n) FROM t");
  EXPECT_TRUE(absl::IsDataLoss(status)) << status;
  EXPECT_EQ(DetailsOf(status).file, damaged);
}

TEST_F(ErrorDetailsTest, ALoadErrorNamesOptionsAsItsCallerWritesThem) {
  ASSERT_EQ(db.Execute("CREATE TABLE t (day DATE, price DOUBLE)"), absl::OkStatus());
  const std::array<std::array<const char*, 3>, 4> cases = {{
      {"day;price\n03/04/2024;1\n", "set the option date_order to dmy or mdy",
       "use --date-order dmy or mdy"},
      {"day\tprice\n2024-03-04\t1.234\n2024-03-04\t1,234\n", "set the option decimal to '.' or ','",
       "use --decimal '.' or ','"},
      {"day;price\n2024-03-04;?\n", "set the option null to '?'", "use --null '?'"},
      {"x;y\n2024-03-04;1\n", "set the option header to false", "use --no-header"},
  }};
  for (const auto& [contents, by_name, by_flag] : cases) {
    const std::string file = directory.Write("f.txt", contents);
    const auto message = [](const absl::Status& status) { return std::string(status.message()); };
    EXPECT_THAT(message(db.Execute("COPY t FROM " + QuoteString(file))), HasSubstr(by_name));
    EXPECT_THAT(message(db.Load("t", {file}).status()), HasSubstr(by_name));
    EXPECT_THAT(message(db.Load("t", {file}, {.option_style = OptionStyle::kFlags}).status()),
                HasSubstr(by_flag));
  }
}

}  // namespace
}  // namespace starbit::describe_test
