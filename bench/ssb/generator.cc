#include "bench/ssb/generator.h"

#include <cmath>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include "bench/random.h"
#include "bench/ssb/vocabulary.h"
#include "bench/tbl_writer.h"
#include "tools/support/program.h"

namespace starbit::bench::ssb {
namespace {

constexpr absl::CivilDay kFirstDay(1992, 1, 1);
constexpr absl::CivilDay kLastOrderDay(1998, 8, 2);
constexpr absl::CivilDay kLastDay(1998, 12, 31);

int64_t DateKey(absl::CivilDay day) { return (day.year() * 100 + day.month()) * 100 + day.day(); }

std::string FormatDay(const char* format, absl::CivilDay day) {
  return absl::FormatTime(format, absl::FromCivil(day, absl::UTCTimeZone()), absl::UTCTimeZone());
}

void WriteDates(const RowCounts& /*counts*/, Random& /*random*/, TblWriter& out) {
  for (absl::CivilDay day = kFirstDay; day <= kLastDay; ++day) {
    const int day_of_week = (static_cast<int>(absl::GetWeekday(day)) + 1) % 7 + 1;  // Sunday is 1.
    const int day_of_year = absl::GetYearDay(day);
    const bool is_holiday = day_of_year == 1 || (day.month() == 12 && day.day() == 24);
    out.Row(DateKey(day), absl::StrFormat("%s %d, %d", FormatDay("%B", day), day.day(), day.year()),
            FormatDay("%A", day), FormatDay("%B", day), day.year(), DateKey(day) / 100,
            FormatDay("%b%Y", day), day_of_week, day.day(), day_of_year, day.month(),
            day_of_year / 7 + 1, kSeasons[day.month() - 1], day_of_week == 7, (day + 1).day() == 1,
            is_holiday, day_of_week > 1 && day_of_week < 7);
  }
}

// One word from each list, in order.
template <typename... Lists>
std::string RandomWords(Random& random, const Lists&... lists) {
  std::string words;
  (words.append(random.OneOf(lists)).append(" "), ...);
  words.pop_back();
  return words;
}

// The columns that customers and suppliers share.
struct Contact {
  explicit Contact(Random& random) : address(random.Between(6, 24), ' ') {
    constexpr std::string_view kLetters =
        "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,";
    for (char& letter : address) letter = random.OneOf(kLetters);
    const int64_t nation_number = random.Between(0, kNations.size() - 1);
    nation = kNations[nation_number];
    city = nation.name;
    city.resize(9, ' ');
    city += std::to_string(random.Between(0, 9));
    phone = std::to_string(10 + nation_number);
    for (const int64_t least : {100, 100, 1000}) {
      phone += "-" + std::to_string(random.Between(least, 10 * least - 1));
    }
  }

  std::string address;
  std::string city;
  Nation nation;
  std::string phone;
};

void WriteCustomers(const RowCounts& counts, Random& random, TblWriter& out) {
  for (int64_t key = 1; key <= counts.customers && out.ok(); ++key) {
    const Contact contact(random);
    out.Row(key, absl::StrFormat("Customer#%09d", key), contact.address, contact.city,
            contact.nation.name, contact.nation.region, contact.phone, random.OneOf(kSegments));
  }
}

void WriteSuppliers(const RowCounts& counts, Random& random, TblWriter& out) {
  for (int64_t key = 1; key <= counts.suppliers && out.ok(); ++key) {
    const Contact contact(random);
    out.Row(key, absl::StrFormat("Supplier#%09d", key), contact.address, contact.city,
            contact.nation.name, contact.nation.region, contact.phone);
  }
}

void WriteParts(const RowCounts& counts, Random& random, TblWriter& out) {
  for (int64_t key = 1; key <= counts.parts && out.ok(); ++key) {
    // Compilers differ in the order of arguments, so each choice has a statement of its own.
    const std::string name = RandomWords(random, kColors, kColors);
    const std::string maker = "MFGR#" + std::to_string(random.Between(1, 5));
    const std::string category = maker + std::to_string(random.Between(1, 5));
    const std::string brand = category + std::to_string(random.Between(1, 40));
    const std::string_view color = random.OneOf(kColors);
    const std::string type = RandomWords(random, kTypeSizes, kTypeFinishes, kTypeMetals);
    const int64_t size = random.Between(1, 50);
    const std::string container = RandomWords(random, kContainerSizes, kContainerKinds);
    out.Row(key, name, maker, category, brand, color, type, size, container);
  }
}

struct Line {
  int64_t price() const { return 90'000 + (part / 10) % 20'001 + 100 * (part % 1000); }
  int64_t extended_price() const { return price() * quantity; }
  int64_t revenue() const { return extended_price() * (100 - discount) / 100; }

  int64_t part;
  int64_t supplier;
  int64_t quantity;
  int64_t discount;
  int64_t tax;
  int64_t days_to_commit;
  std::string_view ship_mode;
};

void WriteLineOrders(const RowCounts& counts, Random& random, TblWriter& out) {
  std::vector<int64_t> date_keys;
  for (absl::CivilDay day = kFirstDay; day <= kLastDay; ++day) date_keys.push_back(DateKey(day));
  const int64_t ordering_customers = counts.customers - counts.customers / 3;
  std::vector<Line> lines;
  for (int64_t order = 1; order <= counts.orders && out.ok(); ++order) {
    const int64_t key = order / 8 * 32 + order % 8;  // One key in four is used.
    const int64_t day = random.Between(0, kLastOrderDay - kFirstDay);
    const int64_t customer = random.Between(0, ordering_customers - 1) * 3 / 2 + 1;  // 1, 2, 4, 5
    const std::string_view priority = random.OneOf(kPriorities);
    int64_t total_price = 0;
    lines.resize(random.Between(1, 7));
    for (Line& line : lines) {
      line = {.part = random.Between(1, counts.parts),
              .supplier = random.Between(1, counts.suppliers),
              .quantity = random.Between(1, 50),
              .discount = random.Between(0, 10),
              .tax = random.Between(0, 8),
              .days_to_commit = random.Between(30, 90),
              .ship_mode = random.OneOf(kShipModes)};
      total_price += line.revenue() * (100 + line.tax) / 100;
    }
    int64_t number = 0;
    for (const Line& line : lines) {
      out.Row(key, ++number, customer, line.part, line.supplier, date_keys[day], priority, "0",
              line.quantity, line.extended_price(), total_price, line.discount, line.revenue(),
              6 * line.price() / 10, line.tax, date_keys[day + line.days_to_commit],
              line.ship_mode);
    }
  }
}

}  // namespace

RowCounts::RowCounts(double scale)
    : customers(std::llround(30'000 * scale)),
      suppliers(std::llround(2'000 * scale)),
      parts(std::llround(200'000 * (scale < 1 ? scale : std::floor(1 + std::log2(scale))))),
      orders(std::llround(1'500'000 * scale)) {}

absl::Status Generate(double scale, uint64_t seed, const std::filesystem::path& directory) {
  constexpr std::array kWriters = {WriteDates, WriteCustomers, WriteSuppliers, WriteParts,
                                   WriteLineOrders};
  static_assert(kWriters.size() == kTableFiles.size());
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    return absl::UnavailableError("cannot create " + directory.string() + ": " + error.message());
  }
  Random seeds(seed);
  for (size_t i = 0; i < kTableFiles.size(); ++i) {
    Random random(seeds.Next());
    TblWriter out(directory / kTableFiles[i].file);
    kWriters[i](RowCounts(scale), random, out);
    STARBIT_TRY(out.Close());
  }
  return absl::OkStatus();
}

}  // namespace starbit::bench::ssb
