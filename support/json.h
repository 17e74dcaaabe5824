// Reads JSON in which a missing field and a null one mean the same.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/text/printable.h"

namespace support {
using Json = nlohmann::json;

inline const Json& field(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

template <class Value>
Value field_or(const Json& object, std::string_view key, Value absent) {
  const Json& value = field(object, key);
  return value.is_null() ? std::move(absent) : value.get<Value>();
}

// `get` would cast a fraction, a negative number or 1e99 without complaint.
inline std::size_t whole_number(const Json& value) { return value.get_ref<const Json::number_unsigned_t&>(); }

inline std::vector<std::size_t> whole_numbers(const Json& list) {
  std::vector<std::size_t> numbers;
  for (const Json& value : list.get_ref<const Json::array_t&>()) numbers.push_back(whole_number(value));
  return numbers;
}

// Parses `text` and gives it to `read`. Bad syntax, or a value of the wrong type, becomes a support::Error.
template <class Read>
auto read_json(std::string_view text, const std::string& file_name, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& failure) {
    throw support::Error(file_name + " is damaged (" + printable(failure.what(), 200) + ")", "fetch the file again");
  }
}
}  // namespace support
