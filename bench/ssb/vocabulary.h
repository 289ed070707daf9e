#pragma once

// The text values of the Star Schema Benchmark.

#include <array>
#include <string_view>

namespace starbit::bench::ssb {

struct Nation {
  std::string_view name;
  std::string_view region;
};

// clang-format off
inline constexpr auto kNations = std::to_array<Nation>({
    {"ALGERIA", "AFRICA"}, {"ETHIOPIA", "AFRICA"}, {"KENYA", "AFRICA"}, {"MOROCCO", "AFRICA"},
    {"MOZAMBIQUE", "AFRICA"},
    {"ARGENTINA", "AMERICA"}, {"BRAZIL", "AMERICA"}, {"CANADA", "AMERICA"}, {"PERU", "AMERICA"},
    {"UNITED STATES", "AMERICA"},
    {"CHINA", "ASIA"}, {"INDIA", "ASIA"}, {"INDONESIA", "ASIA"}, {"JAPAN", "ASIA"},
    {"VIETNAM", "ASIA"},
    {"FRANCE", "EUROPE"}, {"GERMANY", "EUROPE"}, {"ROMANIA", "EUROPE"}, {"RUSSIA", "EUROPE"},
    {"UNITED KINGDOM", "EUROPE"},
    {"EGYPT", "MIDDLE EAST"}, {"IRAN", "MIDDLE EAST"}, {"IRAQ", "MIDDLE EAST"},
    {"JORDAN", "MIDDLE EAST"}, {"SAUDI ARABIA", "MIDDLE EAST"}});

inline constexpr auto kColors = std::to_array<std::string_view>({
    "almond", "antique", "aquamarine", "azure", "beige", "bisque", "black", "blanched", "blue",
    "blush", "brown", "burlywood", "burnished", "chartreuse", "chiffon", "chocolate", "coral",
    "cornflower", "cornsilk", "cream", "cyan", "dark", "deep", "dim", "dodger", "drab", "firebrick",
    "floral", "forest", "frosted", "gainsboro", "ghost", "goldenrod", "green", "grey", "honeydew",
    "hot", "indian", "ivory", "khaki", "lace", "lavender", "lawn", "lemon", "light", "lime",
    "linen", "magenta", "maroon", "medium", "metallic", "midnight", "mint", "misty", "moccasin",
    "navajo", "navy", "olive", "orange", "orchid", "pale", "papaya", "peach", "peru", "pink",
    "plum", "powder", "puff", "purple", "red", "rose", "rosy", "royal", "saddle", "salmon", "sandy",
    "seashell", "sienna", "sky", "slate", "smoke", "snow", "spring", "steel", "tan", "thistle",
    "tomato", "turquoise", "violet", "wheat", "white", "yellow"});
// clang-format on

// A part's type has three words, and its container two.
inline constexpr auto kTypeSizes =
    std::to_array<std::string_view>({"STANDARD", "SMALL", "MEDIUM", "LARGE", "ECONOMY", "PROMO"});
inline constexpr auto kTypeFinishes =
    std::to_array<std::string_view>({"ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED"});
inline constexpr auto kTypeMetals =
    std::to_array<std::string_view>({"TIN", "NICKEL", "BRASS", "STEEL", "COPPER"});
inline constexpr auto kContainerSizes =
    std::to_array<std::string_view>({"SM", "LG", "MED", "JUMBO", "WRAP"});
inline constexpr auto kContainerKinds =
    std::to_array<std::string_view>({"CASE", "BOX", "BAG", "JAR", "PKG", "PACK", "CAN", "DRUM"});

inline constexpr auto kSegments = std::to_array<std::string_view>(
    {"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"});
inline constexpr auto kPriorities =
    std::to_array<std::string_view>({"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECI", "5-LOW"});
inline constexpr auto kShipModes =
    std::to_array<std::string_view>({"AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"});

// By month.
inline constexpr auto kSeasons =
    std::to_array<std::string_view>({"Winter", "Winter", "Winter", "Spring", "Summer", "Summer",
                                     "Summer", "Summer", "Fall", "Fall", "Christmas", "Christmas"});

}  // namespace starbit::bench::ssb
