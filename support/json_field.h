// Reads the JSON of a request, and blames the right field when it will not do.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/json.h"

namespace support {
// A place in a JSON value, which must outlive it. A member that is missing reads as null.
class JsonField {
 public:
  // Throws the protocol's own error.
  using Reject = void (*)(const JsonField& field, const std::string& expected);

  JsonField(const Json& value, std::string name, Reject reject)
      : value_(&value), name_(std::move(name)), reject_(reject) {}

  [[nodiscard]] JsonField operator[](const char* member) const {
    return {field(*value_, member), name_.empty() ? member : name_ + '.' + member, reject_};
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] bool is_given() const { return !value_->is_null(); }
  [[nodiscard]] bool is_true() const { return *value_ == true; }
  [[nodiscard]] bool lists(const char* word) const { return std::count(value_->begin(), value_->end(), word) > 0; }

  [[nodiscard]] std::string text() const { return as<std::string>(value_->is_string(), "a string"); }

  [[nodiscard]] std::size_t count() const {
    return as<std::size_t>(value_->is_number_unsigned(), "a whole number that is not negative");
  }

  [[nodiscard]] std::optional<std::string> text_if_given() const {
    return is_given() ? std::optional(text()) : std::nullopt;
  }

  [[nodiscard]] std::optional<bool> flag_if_given() const {
    return is_given() ? std::optional(as<bool>(value_->is_boolean(), "true or false")) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> number_if_given(double least, double most) const {
    if (!is_given()) return std::nullopt;
    return as<double>(value_->is_number() && *value_ >= least && *value_ <= most,
                      fmt::format("a number from {} to {}", least, most));
  }

  [[nodiscard]] std::optional<std::int64_t> integer_if_given(std::int64_t least) const {
    if (!is_given()) return std::nullopt;
    return as<std::int64_t>(value_->is_number_integer() && value_->get<std::int64_t>() >= least,
                            least == INT64_MIN ? "a whole number" : fmt::format("a whole number from {} up", least));
  }

  // Anything else counts as absent.
  [[nodiscard]] std::optional<std::int64_t> integer_if_any() const {
    return value_->is_number_integer() ? std::optional(value_->get<std::int64_t>()) : std::nullopt;
  }

  [[nodiscard]] std::vector<JsonField> elements() const {
    require(value_->is_array(), "an array");
    std::vector<JsonField> fields;
    for (const Json& element : *value_)
      fields.emplace_back(element, fmt::format("{}[{}]", name_, fields.size()), reject_);
    return fields;
  }

  // Lua writes an empty list as an empty object.
  [[nodiscard]] std::vector<JsonField> elements_if_any() const {
    return value_->empty() ? std::vector<JsonField>() : elements();
  }

  void require(bool holds, const std::string& expected) const {
    if (!holds) reject_(*this, expected);
  }

 private:
  template <class Value>
  [[nodiscard]] Value as(bool fits, const std::string& expected) const {
    require(fits, expected);
    return value_->get<Value>();
  }

  const Json* value_;
  std::string name_;
  Reject reject_;
};
}  // namespace support
