// A model repository on the Hugging Face hub, or on the mirror that HF_ENDPOINT names.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/hub/http.h"
#include "support/error.h"

namespace engine::hub {
struct RemoteFile {
  std::string path;  // Relative, and never leading out of the folder that it is joined to.
  std::size_t bytes = 0;
  std::optional<std::string> sha256;  // In lower-case hex. The hub gives it for large files only.
};

class Repository {
 public:
  // `name` is "owner/repo". Reads HF_ENDPOINT and HF_TOKEN. Throws support::Error if either is malformed.
  explicit Repository(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Every file of the main branch. Throws support::Error.
  [[nodiscard]] std::vector<RemoteFile> list_files() const;
  [[nodiscard]] HttpRequest request_for(const RemoteFile& file) const;
  // What to tell the user about a request that went wrong.
  [[nodiscard]] support::Error explain(const HttpResult& result) const;

 private:
  std::string name_;
  std::string endpoint_;
  std::optional<std::string> token_;
};
}  // namespace engine::hub
