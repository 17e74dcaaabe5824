// Reads the JSON files of a checkpoint, in which a missing field and a null one mean the same.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/error.h"

namespace engine {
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

// Parses `text` and gives it to `read`. Bad syntax, or a value of the wrong type, becomes a support::Error.
template <class Read>
auto read_json(std::string_view text, const std::string& file_name, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& failure) {
    const std::string reason(std::string_view(failure.what()).substr(0, 200));
    throw support::Error(file_name + " is damaged (" + reason + ")", "fetch the file again");
  }
}
}  // namespace engine
