// Shows problems to the user, each of them once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lsp/router.h"

namespace lsp {
class Notices {
 public:
  enum class Topic { setting_warnings, setting_errors, model, completion, protocol };

  explicit Notices(Router& router) : router_(router) {}

  // These are now the topic's problems. Those that it did not have before are logged and shown.
  void set(Topic topic, std::vector<std::string> problems);

 private:
  Router& router_;
  std::map<Topic, std::vector<std::string>> problems_;
};
}  // namespace lsp
