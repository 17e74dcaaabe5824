#include "server/http/fields.h"

#include <fmt/core.h>

#include <utility>

#include "server/http/api_error.h"

namespace server::http {
Fields::Fields(const Json& object, std::string path) : object_(&object), path_(std::move(path)) {
  if (object.is_object()) return;
  throw ApiError({400, "invalid_value", path_}, fmt::format("{} is no object", path_.empty() ? "the body" : path_),
                 "send a JSON object");
}

const Json* Fields::find(const char* name) const {
  const auto found = object_->find(name);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

std::optional<bool> Fields::flag(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) reject(name, "true or false");
  return value->get<bool>();
}

std::optional<std::string> Fields::text(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) reject(name, "a string");
  return value->get<std::string>();
}

std::optional<double> Fields::number(const char* name, double least, double most) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most) {
    reject(name, fmt::format("a number from {} to {}", least, most));
  }
  return value->get<double>();
}

std::optional<std::int64_t> Fields::integer(const char* name, std::int64_t least) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number_integer() || value->get<std::int64_t>() < least) {
    reject(name, least == INT64_MIN ? "a whole number" : fmt::format("a whole number from {} up", least));
  }
  return value->get<std::int64_t>();
}

Fields Fields::object(const char* name) const {
  static const Json empty = Json::object();
  const Json* value = find(name);
  return {value != nullptr ? *value : empty, path_of(name)};
}

std::vector<Fields> Fields::objects(const char* name) const {
  std::vector<Fields> items;
  const Json* list = find(name);
  if (list == nullptr) return items;
  if (!list->is_array()) reject(name, "a list of objects");
  for (const Json& item : *list) items.emplace_back(item, fmt::format("{}[{}]", path_of(name), items.size()));
  return items;
}

std::vector<std::int32_t> Fields::integers(const char* name, std::int32_t most) const {
  const Json* list = find(name);
  return list != nullptr ? integers_in(*list, name, most) : std::vector<std::int32_t>();
}

std::vector<std::int32_t> Fields::integers_in(const Json& list, const char* name, std::int32_t most) const {
  const std::string wanted = fmt::format("a list of whole numbers from 0 to {}", most);
  if (!list.is_array()) reject(name, wanted);
  std::vector<std::int32_t> numbers;
  for (const Json& item : list) {
    if (!item.is_number_unsigned() || std::cmp_greater(item.get<std::uint64_t>(), most)) reject(name, wanted);
    numbers.push_back(item.get<std::int32_t>());
  }
  return numbers;
}

void Fields::reject(const char* name, const std::string& wanted) const {
  throw ApiError({400, "invalid_value", path_of(name)},
                 fmt::format("'{}' {}", path_of(name), find(name) != nullptr ? "has a bad value" : "is missing"),
                 "give " + wanted);
}

void Fields::refuse(const char* name, const std::string& hint) const {
  throw ApiError({400, "unsupported_parameter", path_of(name)},
                 fmt::format("foretype does not support this use of '{}'", path_of(name)), hint);
}

std::string Fields::path_of(const char* name) const { return path_.empty() ? name : fmt::format("{}.{}", path_, name); }
}  // namespace server::http
