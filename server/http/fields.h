// Reads the fields of a request's JSON object, and blames the right one when it will not do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lsp/rpc/json_body.h"
#include "support/json.h"

namespace server::http {
using support::Json;

// A field that is null counts as absent. Every method throws ApiError for a value of the wrong type or size.
class Fields {
 public:
  // `path` names the object within the request. The object must outlive this.
  Fields(const Json& object, std::string path);

  [[nodiscard]] const Json* find(const char* name) const;
  [[nodiscard]] std::optional<bool> flag(const char* name) const;
  [[nodiscard]] std::optional<std::string> text(const char* name) const;
  [[nodiscard]] std::optional<double> number(const char* name, double least, double most) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const char* name, std::int64_t least) const;
  // An absent object is empty, and so is an absent list.
  [[nodiscard]] Fields object(const char* name) const;
  [[nodiscard]] std::vector<Fields> objects(const char* name) const;
  [[nodiscard]] std::vector<std::int32_t> integers(const char* name, std::int32_t most = INT32_MAX) const;
  // The same for a list that lies somewhere within the field.
  [[nodiscard]] std::vector<std::int32_t> integers_in(const Json& list, const char* name, std::int32_t most) const;

  [[noreturn]] void reject(const char* name, const std::string& wanted) const;
  [[noreturn]] void refuse(const char* name, const std::string& hint) const;

 private:
  [[nodiscard]] std::string path_of(const char* name) const;

  const Json* object_;
  std::string path_;
};
}  // namespace server::http
