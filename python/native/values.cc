#include "python/native/values.h"

#include <datetime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "python/native/errors.h"

namespace starbit::python {
namespace {

namespace chrono = std::chrono;

nb::object Checked(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

chrono::sys_days DayOf(PyObject* date) {
  return chrono::year(PyDateTime_GET_YEAR(date)) / PyDateTime_GET_MONTH(date) /
         PyDateTime_GET_DAY(date);
}

// Nullopt for all but the plainest objects.
std::optional<Scalar> ToPlainScalar(PyObject* value) {
  if (value == Py_None) return Scalar();
  if (PyBool_Check(value)) return Scalar(value == Py_True);
  if (PyLong_Check(value)) {
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    return overflow == 0 ? std::make_optional<Scalar>(integer) : std::optional<Scalar>();
  }
  if (PyFloat_Check(value)) return Scalar(PyFloat_AS_DOUBLE(value));
  if (PyUnicode_Check(value)) {
    Py_ssize_t size = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(value, &size))
      return Scalar(std::string(text, size));
    PyErr_Clear();
    Raise(absl::OutOfRangeError("a parameter holds a lone surrogate, which is not text"));
  }
  if (PyBytes_Check(value))
    return Scalar::Blob(std::string(PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value)));
  if (PyDate_CheckExact(value)) return Scalar(DayOf(value));
  if (PyDateTime_CheckExact(value) && PyDateTime_DATE_GET_TZINFO(value) == Py_None) {
    return Scalar(DayOf(value) + chrono::hours(PyDateTime_DATE_GET_HOUR(value)) +
                  chrono::minutes(PyDateTime_DATE_GET_MINUTE(value)) +
                  chrono::seconds(PyDateTime_DATE_GET_SECOND(value)) +
                  chrono::microseconds(PyDateTime_DATE_GET_MICROSECOND(value)));
  }
  return {};
}

Scalar ToScalar(nb::handle value) {
  if (std::optional<Scalar> plain = ToPlainScalar(value.ptr())) return *std::move(plain);
  const nb::object simple = nb::module_::import_("starbit._parameters").attr("simplify")(value);
  if (!nb::isinstance<nb::tuple>(simple)) return ToPlainScalar(simple.ptr()).value();
  const std::string_view kind = nb::borrow<nb::str>(simple[0]).c_str();
  if (kind == "UUID") {
    std::array<uint8_t, 16> bytes = {};
    std::copy_n(nb::borrow<nb::bytes>(simple[1]).c_str(), bytes.size(), bytes.begin());
    return Scalar::Uuid(bytes);
  }
  const auto first = nb::cast<int64_t>(simple[1]);
  if (kind == "TIME") return Scalar::Time(chrono::microseconds(first));
  if (kind == "TIMESTAMPTZ") return Scalar::Instant(Scalar::Timestamp(chrono::microseconds(first)));
  if (kind == "INTERVAL")
    return Scalar::Interval(0, nb::cast<int32_t>(simple[2]), chrono::microseconds(first));
  return Scalar::Decimal(first * (Int128{1} << 64) + nb::cast<uint64_t>(simple[2]),
                         nb::cast<uint8_t>(simple[3]));
}

PyObject* NewDate(int64_t days) {
  const chrono::year_month_day date = chrono::sys_days(chrono::days(days));
  return PyDate_FromDate(int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

PyObject* NewTime(int64_t micros) {
  const chrono::hh_mm_ss time{chrono::microseconds(micros)};
  return PyTime_FromTime(time.hours().count(), time.minutes().count(), time.seconds().count(),
                         time.subseconds().count());
}

// A month is 30 days.
PyObject* NewTimedelta(Int128 stored) {
  const chrono::microseconds length(static_cast<int64_t>(stored >> 64));
  const auto days = chrono::floor<chrono::days>(length);
  const auto seconds = chrono::floor<chrono::seconds>(length - days);
  return PyDelta_FromDSU(static_cast<int>(days.count()), static_cast<int>(seconds.count()),
                         static_cast<int>((length - days - seconds).count()));
}

// `zone` is None, or UTC.
PyObject* NewDatetime(int64_t micros, PyObject* zone) {
  const Scalar::Timestamp point{chrono::microseconds(micros)};
  const chrono::sys_days day = chrono::floor<chrono::days>(point);
  const chrono::year_month_day date = day;
  const chrono::hh_mm_ss time(point - day);
  return PyDateTimeAPI->DateTime_FromDateAndTime(
      int{date.year()}, unsigned{date.month()}, unsigned{date.day()}, time.hours().count(),
      time.minutes().count(), time.seconds().count(), time.subseconds().count(), zone,
      PyDateTimeAPI->DateTimeType);
}

// A sum of integers is a DECIMAL(38,0), and an int is what its reader expects.
PyObject* NewDecimal(const Column& column, size_t row, nb::object& decimal_class) {
  if (column.type().scale == 0) {
    const Int128 value = column.int128s().empty() ? column.int64s()[row] : column.int128s()[row];
    if (value == static_cast<int64_t>(value))
      return PyLong_FromLongLong(static_cast<int64_t>(value));
  }
  const std::string text = column.ToString(row);
  if (column.type().scale == 0) return PyLong_FromString(text.c_str(), nullptr, 10);
  if (!decimal_class.is_valid()) decimal_class = nb::module_::import_("decimal").attr("Decimal");
  return decimal_class(nb::str(text.c_str())).release().ptr();
}

// The rows of a dictionary's value share its bytes, and so can share one object.
class RecentStrings {
 public:
  PyObject* Get(std::string_view text) {
    constexpr uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
    auto& [known, object] =
        slots_[reinterpret_cast<uintptr_t>(text.data()) * kMixer >> (64 - kSlotBits)];
    if (object == nullptr || known.data() != text.data() || known.size() != text.size()) {
      known = text;
      return object = PyUnicode_FromStringAndSize(text.data(), std::ssize(text));
    }
    Py_INCREF(object);
    return object;
  }

 private:
  static constexpr int kSlotBits = 6;

  std::array<std::pair<std::string_view, PyObject*>, 1 << kSlotBits> slots_ =
      {};  // The rows own them.
};

// Sets item `position` of each tuple.
void FillColumn(const Column& column, size_t position, std::span<const nb::object> tuples) {
  const auto fill = [&](const auto& make) {
    for (size_t row = 0; row < tuples.size(); ++row) {
      nb::object value = column.IsNull(row) ? nb::none() : Checked(make(row));
      PyTuple_SET_ITEM(tuples[row].ptr(), position, value.release().ptr());
    }
  };
  const std::span<const int64_t> integers = column.int64s();
  nb::object decimal_class;
  RecentStrings recent;
  switch (column.type().id) {
    case TypeId::kBoolean:
      return fill([&](size_t row) { return PyBool_FromLong(integers[row]); });
    case TypeId::kUBigInt:
      return fill([wide = column.int128s()](size_t row) {
        return PyLong_FromUnsignedLongLong(static_cast<uint64_t>(wide[row]));
      });
    case TypeId::kFloat:
    case TypeId::kDouble:
      return fill(
          [reals = column.doubles()](size_t row) { return PyFloat_FromDouble(reals[row]); });
    case TypeId::kDecimal:
      return fill([&](size_t row) { return NewDecimal(column, row, decimal_class); });
    case TypeId::kDate:
      return fill([&](size_t row) { return NewDate(integers[row]); });
    case TypeId::kTimestamp:
      return fill([&](size_t row) { return NewDatetime(integers[row], Py_None); });
    case TypeId::kTimestampTz:
      return fill([&](size_t row) { return NewDatetime(integers[row], PyDateTime_TimeZone_UTC); });
    case TypeId::kTime:
      return fill([&](size_t row) { return NewTime(integers[row]); });
    case TypeId::kInterval:
      return fill([wide = column.int128s()](size_t row) { return NewTimedelta(wide[row]); });
    case TypeId::kUuid:
      return fill([&, uuid = nb::object(nb::module_::import_("uuid").attr("UUID"))](size_t row) {
        return uuid(nb::str(column.ToString(row).c_str())).release().ptr();
      });
    case TypeId::kBlob:
      return fill([blobs = column.strings()](size_t row) {
        return PyBytes_FromStringAndSize(blobs[row].data(), std::ssize(blobs[row]));
      });
    case TypeId::kVarchar:
    case TypeId::kJson:
      return fill(
          [texts = column.strings(), &recent](size_t row) { return recent.Get(texts[row]); });
    default:
      return fill([&](size_t row) { return PyLong_FromLongLong(integers[row]); });
  }
}

}  // namespace

void ImportDatetime() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
}

std::vector<Scalar> ToParameters(const PreparedStatement& statement, nb::handle given) {
  nb::object values = nb::borrow(given);
  if (!PyTuple_Check(values.ptr()) && !PyList_Check(values.ptr())) {
    nb::list names;
    for (const std::string& name : statement.parameter_names())
      names.append(nb::str(name.data(), name.size()));
    values = nb::module_::import_("starbit._parameters").attr("as_tuple")(values, names);
  }
  std::vector<Scalar> parameters;
  parameters.reserve(nb::len(values));
  for (const nb::handle value : values) parameters.push_back(ToScalar(value));
  return parameters;
}

void AppendRows(const Batch& batch, nb::list& rows) {
  std::vector<nb::object> tuples(batch.row_count());
  for (nb::object& tuple : tuples) {
    tuple = Checked(PyTuple_New(static_cast<Py_ssize_t>(batch.column_count())));
    // Its values hold no references, so the collector need never look at it.
    PyObject_GC_UnTrack(tuple.ptr());
  }
  for (size_t i = 0; i < batch.column_count(); ++i) FillColumn(batch.column(i), i, tuples);
  for (const nb::object& tuple : tuples) rows.append(tuple);
}

}  // namespace starbit::python
