#include "models/hub/pull.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "models/compatibility.h"
#include "models/convert/convert.h"
#include "models/hub/download.h"
#include "models/hub/repository.h"
#include "models/model_directories.h"
#include "models/sidecar.h"
#include "models/variants.h"
#include "support/error.h"
#include "support/os/file_lock.h"
#include "support/os/mapped_file.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"
#include "support/text/byte_size.h"

namespace models {
namespace {
namespace fs = std::filesystem;
using support::Error;

constexpr const char* choose_one_with_mtp = "choose a model that `foretype models` lists with MTP";

// A header takes up to 11 MB, so a file that is little larger is judged once it is here.
bool is_worth_a_look_first(const Download& download) { return download.file.bytes > (std::size_t{32} << 20); }

// Removes the draft of a conversion that was killed, and the files of an earlier upload.
void remove_all_but(std::span<const Download> downloads, const fs::path& folder) {
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (std::ranges::none_of(downloads, [&](const Download& download) { return belongs_to(download, path); }))
      fs::remove_all(path);
  }
}

class Pull {
 public:
  Pull(Source source, const PullCallbacks& callbacks)
      : source_(std::move(source)),
        callbacks_(callbacks),
        repository_(source_.repository, callbacks.on_notice),
        paths_(repository_.paths()),
        folder_(repository_folder(source_.repository)) {}

  fs::path fetch_model() const {
    const std::vector<Variant> variants = model_variants(paths_);
    const std::optional<Variant> variant = choose_variant(variants, source_.quant);
    if (!variant && !can_convert()) throw nothing_to_fetch(variants);
    const support::FileLock lock = lock_folder();
    return variant ? fetch_gguf(*variant, quant_of(*variant, variants)) : fetch_and_convert();
  }

  // False if the repository has none.
  bool fetch_sidecar() const {
    std::vector<Download> sidecar = sidecar_into(folder_, std::nullopt);
    if (sidecar.empty()) return false;
    const support::FileLock lock = lock_folder();
    fetch_missing(std::move(sidecar));
    return true;
  }

 private:
  support::FileLock lock_folder() const {
    support::create_folder(folder_);
    return {folder_ / lock_file_name, callbacks_.on_wait};
  }

  bool has_safetensors() const {
    const auto is_weights = [](const std::string& path) {
      return path.ends_with(".safetensors") && is_checkpoint_file(path);
    };
    return std::ranges::any_of(paths_, is_weights);
  }

  bool can_convert() const {
    return has_safetensors() && support::lower_case(source_.quant.value_or("q8_0")) == "q8_0";
  }

  Error nothing_to_fetch(std::span<const Variant> variants) const {
    std::string quants = has_safetensors() ? "Q8_0" : "";
    for (const Variant& variant : variants) quants += (quants.empty() ? "" : ", ") + quant_of(variant, variants);
    if (quants.empty())
      return {source_.repository + " has neither a whole GGUF model nor safetensors", "choose another repository"};
    return {fmt::format("{} has no {} file", source_.repository, source_.quant.value_or("usual type of")),
            fmt::format("name it as hf:{}:QUANT with one of {}", source_.repository, quants)};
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

  void fetch_missing(std::vector<Download> downloads, std::size_t further_bytes = 0) const {
    drop_finished(downloads);
    require_room_and_consent(downloads, further_bytes);
    fetch(repository_, downloads, callbacks_.on_progress);
  }

  std::vector<Download> sidecar_into(const fs::path& folder, const std::optional<std::string>& quant) const {
    const std::vector<Variant> sidecars = sidecar_variants(paths_);
    std::optional<Variant> sidecar = choose_variant(sidecars, quant);
    if (!sidecar) sidecar = choose_variant(sidecars, std::nullopt);
    std::vector<Download> downloads;
    for (const std::string& path : sidecar.value_or(Variant{}).files)
      downloads.push_back({repository_.file(path), folder / fs::path(path).filename()});
    return downloads;
  }

  fs::path fetch_gguf(const Variant& variant, const std::string& quant) const {
    fs::path model = folder_ / variant.files.front();
    std::vector<Download> shards;
    shards.reserve(variant.files.size());
    for (const std::string& path : variant.files) shards.push_back({repository_.file(path), folder_ / path});
    std::vector<Download> sidecar = sidecar_into(model.parent_path(), quant);
    drop_finished(shards);
    drop_finished(sidecar);

    // Only the model's header tells whether it needs the sidecar, so the user agrees to both beforehand.
    std::vector<Download> at_most = shards;
    at_most.insert(at_most.end(), sidecar.begin(), sidecar.end());
    require_room_and_consent(at_most, 0);
    if (std::ranges::any_of(shards, is_worth_a_look_first)) require_runnable(judge_headers(variant), variant);
    fetch(repository_, shards, callbacks_.on_progress);
    const Compatibility compatibility = check_compatibility(model);
    require_runnable(compatibility, variant);
    if (compatibility.mtp == Compatibility::Mtp::missing) fetch(repository_, sidecar, callbacks_.on_progress);
    return model;
  }

  Compatibility judge_headers(const Variant& variant) const {
    std::vector<engine::GgufPrefix> headers;
    headers.reserve(variant.files.size());
    for (const std::string& path : variant.files)
      headers.push_back(fetch_header(repository_, repository_.file(path), callbacks_.on_progress));
    return check_compatibility(headers);
  }

  void require_runnable(const Compatibility& compatibility, const Variant& variant) const {
    if (!compatibility.problem) return;
    throw Error(
        fmt::format("{} of {} cannot run: {}", variant.files.front(), source_.repository, *compatibility.problem),
        fmt::format("name another file as hf:{}:QUANT, or another model", source_.repository));
  }

  // Fetches a small file of the checkpoint, so that a model which we cannot run is refused before its weights are.
  void require_supported(const fs::path& file, void (*check)(std::string_view)) const {
    fetch_missing({{repository_.file(file.filename()), file}});
    check(support::MappedFile(file).text());
  }

  void fetch_checkpoint(const fs::path& checkpoint) const {
    require_supported(checkpoint / "config.json", require_convertible_config);
    require_supported(checkpoint / "tokenizer.json", require_convertible_tokenizer);
    std::vector<Download> downloads;
    std::size_t bytes = 0;
    for (const std::string& path : paths_) {
      if (!is_checkpoint_file(path)) continue;
      downloads.push_back({repository_.file(path), checkpoint / path});
      bytes += downloads.back().file.bytes;
    }
    remove_all_but(downloads, checkpoint);
    fetch_missing(std::move(downloads), bytes / 5 * 3);  // Q8_0 takes 8.5 bits for every 16.
  }

  fs::path fetch_and_convert() const {
    const std::string name = fs::path(source_.repository).filename();
    fs::path model = folder_ / (support::lower_case(name) + "-Q8_0.gguf");
    const fs::path checkpoint = folder_ / conversion_folder_name;
    if (check_compatibility(model).problem) {
      fetch_checkpoint(checkpoint);
      convert(checkpoint, model, name);
    }
    fs::remove_all(checkpoint);
    return model;
  }

  void convert(const fs::path& checkpoint, const fs::path& model, const std::string& name) const {
    const auto on_progress = [&](std::size_t done, std::size_t total) {
      callbacks_.on_progress({"converting", name, done, total});
    };
    // Inside the checkpoint's folder, so that the draft of a conversion that was killed goes with it.
    const fs::path converted = checkpoint / "converted";
    convert_checkpoint(checkpoint, converted, {.name = name, .progress = on_progress});
    fs::rename(converted, model);
  }

  Source source_;
  const PullCallbacks& callbacks_;
  Repository repository_;
  std::vector<std::string> paths_;
  fs::path folder_;
};
}  // namespace

fs::path pull(const Source& source, const PullCallbacks& callbacks) { return Pull(source, callbacks).fetch_model(); }

fs::path pull_sidecar(const fs::path& model, const PullCallbacks& callbacks) {
  const Compatibility compatibility = check_compatibility(model);
  if (compatibility.problem)
    throw Error(model.string() + " cannot run: " + *compatibility.problem, choose_one_with_mtp);
  if (compatibility.mtp == Compatibility::Mtp::built_in)
    throw Error(model.string() + " has its own MTP layer", "use it as it is");
  if (compatibility.mtp != Compatibility::Mtp::missing)
    throw Error(fmt::format("no {} model has an MTP layer", compatibility.architecture), choose_one_with_mtp);

  const std::optional<SidecarSource> source = sidecar_source(model);
  if (!source) {
    throw Error(fmt::format("nothing tells which repository {} came from", model.string()),
                "put its `mtp-*.gguf` file beside it, or name that file in engine.mtp");
  }
  const std::string& repository = source->repository;
  if (!Pull({repository}, callbacks).fetch_sidecar())
    throw Error(repository + " publishes no `mtp-*.gguf` file", choose_one_with_mtp);
  if (const auto sidecar = sidecar_to_load(model)) return *sidecar;
  throw Error(fmt::format("the sidecar of {} does not fit {}", repository, model.string()), choose_one_with_mtp);
}
}  // namespace models
