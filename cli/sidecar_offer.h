// Tells the user of a model without its MTP layer how to fetch it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cli {
struct SidecarOffer {
  std::optional<std::string> command;  // Nothing if there is nowhere to ask.
  std::string sentence;
};

// `name` is the value of the `model` setting for the file. Nothing unless it lacks both the layer and a sidecar.
[[nodiscard]] std::optional<SidecarOffer> offer_sidecar(const std::string& name, const std::filesystem::path& model);

// Quoted if need be, for a command that the user will paste.
[[nodiscard]] std::string shell_word(std::string_view text);
}  // namespace cli
