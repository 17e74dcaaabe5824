#include "cli/sidecar_offer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "models/compatibility.h"
#include "models/sidecar.h"

namespace cli {

std::optional<SidecarOffer> offer_sidecar(const std::string& name, const std::filesystem::path& model) {
  if (models::check_compatibility(model).mtp != models::Compatibility::Mtp::missing ||
      !models::stored_sidecars(model).empty())
    return std::nullopt;
  const std::optional<models::SidecarSource> source = models::sidecar_source(model);
  if (!source)
    return SidecarOffer{.sentence = "It lacks MTP, which speeds up decoding: put its `mtp-*.gguf` beside it."};
  const std::string command = "foretype pull --mtp " + shell_word(name);
  return SidecarOffer{command, fmt::format("It lacks MTP, which speeds up decoding. To fetch the sidecar{}: {}",
                                           source->is_certain ? "" : ", if its repository has one", command)};
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/:.-_+").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}
}  // namespace cli
