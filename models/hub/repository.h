// A model repository on the Hugging Face hub, or on the mirror that HF_ENDPOINT names.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "models/hub/access_token.h"
#include "models/hub/digest.h"
#include "models/hub/http.h"
#include "models/hub/progress.h"
#include "support/error.h"

namespace models {
struct RemoteFile {
  std::string path;  // Relative, and never leading out of the folder that it is joined to.
  std::size_t bytes = 0;
  std::optional<Hash> hash;
};

class Repository {
 public:
  // `name` is "owner/repo". Reads HF_ENDPOINT and the user's token, and asks for the list of files.
  // A rate limit is waited out only if there is an `on_rate_limit` to tell the user so. Throws support::Error.
  explicit Repository(std::string name, OnNotice on_rate_limit = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  // Of every file of the main branch.
  [[nodiscard]] std::vector<std::string> paths() const;
  // Throws support::Error if there is no such file.
  [[nodiscard]] const RemoteFile& file(const std::string& path) const;
  [[nodiscard]] HttpRequest request_for(const RemoteFile& file) const;
  // Sends the request with the user's token, and again after each HTTP 429, for up to 10 minutes of waiting.
  [[nodiscard]] HttpResult get(const HttpRequest& request) const;
  // What to tell the user about a request that went wrong.
  [[nodiscard]] support::Error explain(const HttpResult& result) const;

 private:
  [[nodiscard]] std::vector<RemoteFile> list_files() const;
  [[nodiscard]] HttpResult get_once(HttpRequest request) const;

  std::string name_;
  std::string endpoint_;
  std::optional<AccessToken> token_;
  OnNotice on_rate_limit_;
  std::vector<RemoteFile> files_;
};
}  // namespace models
