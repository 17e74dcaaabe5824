#include "engine/hub/pull.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "engine/convert/convert.h"
#include "engine/gguf/gguf.h"
#include "engine/hub/catalogue.h"
#include "engine/hub/download.h"
#include "engine/hub/repository.h"
#include "engine/hub/source.h"
#include "engine/hub/store.h"
#include "engine/hub/variants.h"
#include "support/byte_size.h"
#include "support/error.h"
#include "support/file_lock.h"
#include "support/mapped_file.h"
#include "support/paths.h"

namespace engine::hub {
namespace {
namespace fs = std::filesystem;
using support::Error;

Source source_named(const std::string& name) {
  if (const CatalogueEntry* entry = find_in_catalogue(name)) return parse_source(entry->source);
  if (name.starts_with(source_prefix)) return parse_source(name);
  throw Error(fmt::format("'{}' is not in the catalogue", name),
              "run `foretype models` for the names, or name any repository as hf:owner/repo[:quant]");
}

bool has_mtp_layer(const fs::path& model) {
  const Gguf file(model);
  const std::string architecture(file.string("general.architecture").value_or(""));
  return file.integer(architecture + ".nextn_predict_layers").value_or(0) > 0;
}

bool is_readable_gguf(const fs::path& path) {
  try {
    return !Gguf(path).tensors().empty();
  } catch (const Error&) {
    return false;
  }
}

class Pull {
 public:
  Pull(Source source, const PullCallbacks& callbacks)
      : source_(std::move(source)),
        callbacks_(callbacks),
        repository_(source_.repository),
        files_(repository_.list_files()),
        folder_(repository_folder(source_)) {
    for (const RemoteFile& file : files_) paths_.push_back(file.path);
  }

  fs::path run() const {
    const std::vector<Variant> variants = model_variants(paths_);
    const std::optional<Variant> variant = choose_variant(variants, source_.quant);
    if (!variant && !can_convert()) throw nothing_to_fetch(variants);
    support::create_folder(folder_);
    const support::FileLock lock(folder_ / ".lock", callbacks_.on_wait);
    return variant ? fetch_gguf(*variant, quant_of(*variant, variants)) : fetch_and_convert();
  }

 private:
  bool has_safetensors() const {
    const auto is_weights = [](const std::string& path) {
      return path.ends_with(".safetensors") && is_checkpoint_file(path);
    };
    return std::ranges::any_of(paths_, is_weights);
  }

  bool can_convert() const { return has_safetensors() && lower_case(source_.quant.value_or("q8_0")) == "q8_0"; }

  Error nothing_to_fetch(std::span<const Variant> variants) const {
    std::string quants = has_safetensors() ? "Q8_0" : "";
    for (const Variant& variant : variants) quants += (quants.empty() ? "" : ", ") + quant_of(variant, variants);
    if (quants.empty())
      return {source_.repository + " has neither a whole GGUF model nor safetensors", "choose another repository"};
    return {fmt::format("{} has no {} file", source_.repository, source_.quant.value_or("usual type of")),
            fmt::format("name it as hf:{}:QUANT with one of {}", source_.repository, quants)};
  }

  const RemoteFile& remote(const std::string& path) const {
    const auto found = std::ranges::find(files_, path, &RemoteFile::path);
    if (found != files_.end()) return *found;
    throw Error(fmt::format("{} has no {}", source_.repository, path), "choose a repository with GGUF files instead");
  }

  void drop_finished(std::vector<Download>& downloads) const {
    std::erase_if(downloads, [&](const Download& download) { return is_done(download, callbacks_.on_progress); });
  }

  void require_room_and_consent(std::span<const Download> downloads, std::size_t further_bytes) const {
    std::size_t bytes = 0;
    for (const Download& download : downloads) bytes += bytes_to_fetch(download);
    const std::size_t free_bytes = fs::space(folder_).available;
    if (bytes > free_bytes || further_bytes > free_bytes - bytes) {
      throw Error(fmt::format("{} needs {} of disk space and {} has {} free", source_.repository,
                              support::byte_size(bytes + further_bytes), models_folder().string(),
                              support::byte_size(free_bytes)),
                  "free some space, or point XDG_CACHE_HOME at a larger disk");
    }
    if (bytes > most_bytes_without_asking) callbacks_.require_consent(bytes);
  }

  void fetch_all(std::span<const Download> downloads) const {
    for (const Download& download : downloads) fetch(repository_, download, callbacks_.on_progress);
  }

  // The engine looks for a sidecar in the model's own folder.
  std::vector<Download> sidecar_for(const fs::path& model, const std::string& quant) const {
    const std::vector<Variant> sidecars = sidecar_variants(paths_);
    std::optional<Variant> sidecar = choose_variant(sidecars, quant);
    if (!sidecar) sidecar = choose_variant(sidecars, std::nullopt);
    std::vector<Download> downloads;
    for (const std::string& path : sidecar.value_or(Variant{}).files)
      downloads.push_back({remote(path), model.parent_path() / fs::path(path).filename()});
    return downloads;
  }

  fs::path fetch_gguf(const Variant& variant, const std::string& quant) const {
    fs::path model = folder_ / variant.files.front();
    std::vector<Download> shards;
    shards.reserve(variant.files.size());
    for (const std::string& path : variant.files) shards.push_back({remote(path), folder_ / path});
    std::vector<Download> sidecar = sidecar_for(model, quant);
    drop_finished(shards);
    drop_finished(sidecar);

    // Only the model's header tells whether it needs the sidecar, so the user agrees to both beforehand.
    std::vector<Download> at_most = shards;
    at_most.insert(at_most.end(), sidecar.begin(), sidecar.end());
    require_room_and_consent(at_most, 0);
    fetch_all(shards);
    if (!sidecar.empty() && !has_mtp_layer(model)) fetch_all(sidecar);
    return model;
  }

  // Fetches a small file of the checkpoint, so that a model which we cannot run is refused before its weights are.
  void require_supported(const Download& download, void (*check)(std::string_view)) const {
    require_room_and_consent({&download, 1}, 0);
    fetch(repository_, download, callbacks_.on_progress);
    const support::MappedFile file(download.target);
    check({reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()});
  }

  fs::path fetch_and_convert() const {
    const std::string name = fs::path(source_.repository).filename();
    fs::path model = folder_ / (lower_case(name) + "-Q8_0.gguf");
    if (is_readable_gguf(model)) return model;

    const fs::path checkpoint = folder_ / ".checkpoint";
    require_supported({remote("config.json"), checkpoint / "config.json"}, require_convertible_config);
    require_supported({remote("tokenizer.json"), checkpoint / "tokenizer.json"}, require_convertible_tokenizer);
    std::vector<Download> downloads;
    std::size_t checkpoint_bytes = 0;
    for (const RemoteFile& file : files_) {
      if (!is_checkpoint_file(file.path)) continue;
      downloads.push_back({file, checkpoint / file.path});
      checkpoint_bytes += file.bytes;
    }
    drop_finished(downloads);
    require_room_and_consent(downloads, checkpoint_bytes / 5 * 3);  // Q8_0 takes 8.5 bits for every 16.
    fetch_all(downloads);

    const auto on_progress = [&](std::size_t done, std::size_t total) {
      callbacks_.on_progress({"converting", name, done, total});
    };
    // Inside the checkpoint's folder, so that the draft of a conversion that was killed goes with it.
    const fs::path converted = checkpoint / "converted";
    convert_checkpoint(checkpoint, converted, {.name = name, .progress = on_progress});
    fs::rename(converted, model);
    fs::remove_all(checkpoint);
    return model;
  }

  Source source_;
  const PullCallbacks& callbacks_;
  Repository repository_;
  std::vector<RemoteFile> files_;
  fs::path folder_;
  std::vector<std::string> paths_;
};
}  // namespace

fs::path pull(const std::string& name, const PullCallbacks& callbacks) {
  return Pull(source_named(name), callbacks).run();
}
}  // namespace engine::hub
