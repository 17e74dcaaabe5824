// The objects of a request's body, with OpenAI's errors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lsp/rpc/json_body.h"
#include "support/json.h"
#include "support/json_field.h"

namespace server::http {
using support::Json;

// A field that is null counts as absent. Every method throws ApiError for a value of the wrong type or size.
class Fields {
 public:
  // The body of a request, which must outlive this.
  explicit Fields(const Json& body);
  explicit Fields(support::JsonField object);

  [[nodiscard]] const Json* find(const char* name) const;
  [[nodiscard]] std::optional<bool> flag(const char* name) const { return object_[name].flag_if_given(); }
  [[nodiscard]] std::optional<std::string> text(const char* name) const { return object_[name].text_if_given(); }
  [[nodiscard]] std::optional<double> number(const char* name, double least, double most) const {
    return object_[name].number_if_given(least, most);
  }
  [[nodiscard]] std::optional<std::int64_t> integer(const char* name, std::int64_t least) const {
    return object_[name].integer_if_given(least);
  }
  // An absent object is empty, and so is an absent list.
  [[nodiscard]] Fields object(const char* name) const;
  [[nodiscard]] std::vector<Fields> objects(const char* name) const;
  [[nodiscard]] std::vector<std::int32_t> integers(const char* name, std::int32_t most = INT32_MAX) const;
  // The same for a list that lies somewhere within the field.
  [[nodiscard]] std::vector<std::int32_t> integers_in(const Json& list, const char* name, std::int32_t most) const;

  [[noreturn]] void reject(const char* name, const std::string& wanted) const;
  [[noreturn]] void refuse(const char* name, const std::string& hint) const;

 private:
  support::JsonField object_;
};
}  // namespace server::http
