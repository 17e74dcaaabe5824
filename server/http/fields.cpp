#include "server/http/fields.h"

#include <fmt/core.h>

#include <utility>

#include "server/http/api_error.h"

namespace server::http {
namespace {
[[noreturn]] void reject_field(const support::JsonField& field, const std::string& expected) {
  throw ApiError({400, "invalid_value", field.name()},
                 fmt::format("'{}' {}", field.name(), field.is_given() ? "has a bad value" : "is missing"),
                 "give " + expected);
}
}  // namespace

Fields::Fields(const Json& body) : Fields(support::JsonField(body, "", reject_field)) {}

Fields::Fields(support::JsonField object) : object_(std::move(object)) {
  if (object_.json().is_object()) return;
  const std::string& path = object_.name();
  throw ApiError({400, "invalid_value", path}, fmt::format("{} is no object", path.empty() ? "the body" : path),
                 "send a JSON object");
}

const Json* Fields::find(const char* name) const {
  const Json& value = support::field(object_.json(), name);
  return value.is_null() ? nullptr : &value;
}

Fields Fields::object(const char* name) const {
  static const Json empty = Json::object();
  const support::JsonField member = object_[name];
  return Fields(member.is_given() ? member : support::JsonField(empty, member.name(), reject_field));
}

std::vector<Fields> Fields::objects(const char* name) const {
  if (find(name) == nullptr) return {};
  const std::vector<support::JsonField> items = object_[name].elements();
  return std::vector<Fields>(items.begin(), items.end());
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

void Fields::reject(const char* name, const std::string& wanted) const { reject_field(object_[name], wanted); }

void Fields::refuse(const char* name, const std::string& hint) const {
  throw ApiError({400, "unsupported_parameter", object_[name].name()},
                 fmt::format("foretype does not support this use of '{}'", object_[name].name()), hint);
}
}  // namespace server::http
