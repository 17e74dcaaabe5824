#include "context_builder/libraries/library_cache.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "context_builder/secrets/masking.h"
#include "context_builder/size_limits.h"
#include "support/os/paths.h"

namespace context_builder {
namespace fs = std::filesystem;

namespace {
constexpr std::chrono::seconds trusted_for{10};

// Generated code is as much a library's as any.
std::optional<std::string_view> read_surface(Surface& surface, const Installation& installation) {
  if (surface.source_bytes > limits::file_bytes) return describe(Reason::too_large);
  std::optional<std::string> bytes = read_start(surface.file, limits::file_bytes);
  if (!bytes) return describe(Reason::unreadable);
  const std::string text = clean_text(std::move(*bytes));
  if (const auto reason = judge_form(text); reason && reason != Reason::generated) return describe(*reason);
  const std::string safe = masked(surface.file, text);
  surface.imports = installation.imports_in(without_comments(*surface.language, safe));
  if (!read_symbols(surface, safe)) return "parsing it took too long";
  return std::nullopt;
}
}  // namespace

template <typename Value>
std::shared_ptr<const Value> LibraryCache::remembered(std::map<std::string, Dated<Value>>& known,
                                                      const std::string& key, Reading reading, const auto& find) {
  std::unique_lock lock(mutex_);
  const auto found = known.find(key);
  if (found != known.end() && (reading == Reading::cached || Clock::now() < found->second.expires))
    return found->second.value;
  if (reading == Reading::cached) return nullptr;
  lock.unlock();
  std::shared_ptr<const Value> value = find();
  lock.lock();
  known[key] = {value, Clock::now() + trusted_for};
  return value;
}

std::shared_ptr<const Installation> LibraryCache::installation_for(const fs::path& file, languages::Ecosystem ecosystem,
                                                                   Reading reading) {
  const std::vector<Root>& roots = exclusion_.roots();
  const auto root = std::ranges::find_if(
      roots, [&](const Root& each) { return support::is_below(file.native(), each.folder.native()); });
  // A text that is not on disk is taken to lie at the top of the workspace.
  const fs::path folder = file.is_absolute() || roots.empty() ? file.parent_path() : roots.front().folder;
  return remembered(installations_, fmt::format("{} {}", static_cast<int>(ecosystem), folder.native()), reading, [&] {
    return std::shared_ptr<const Installation>(
        find_installation(ecosystem, {folder, root != roots.end() ? root->folder : folder, variables_}));
  });
}

SharedModule LibraryCache::module(const std::shared_ptr<const Installation>& installation, const std::string& name,
                                  const Importer& from, Reading reading) {
  const fs::path& origin = from.library != nullptr ? from.file : from.file.parent_path();
  return remembered(modules_, fmt::format("{}\n{}\n{}", installation->identity(), origin.native(), name), reading, [&] {
    std::optional<ModuleFiles> files = installation->locate(name, from);
    return files ? read_module(installation, std::move(*files)) : nullptr;
  });
}

SharedModule LibraryCache::read_module(const std::shared_ptr<const Installation>& installation, ModuleFiles files) {
  std::size_t bytes = 0;
  for (const fs::path& file : files.files) bytes += support::stamp_of(file).value_or(support::FileStamp()).bytes;
  if (files.files.size() > 1 && bytes > limits::library_module_bytes) {
    const std::scoped_lock lock(mutex_);
    const fs::path folder = files.files.front().parent_path();
    if (files_.try_emplace(folder.native()).second)
      spdlog::info("the library {} is skipped: it is larger than 4 MiB", folder.string());
    return nullptr;
  }
  std::error_code error;
  files.root = fs::canonical(files.root, error);
  if (error) return nullptr;
  Module module{installation, std::move(files)};
  for (const fs::path& file : module.files.files) {
    if (auto surface = surface_of(fs::canonical(file, error), module.files.root, *installation))
      module.surfaces.push_back(std::move(surface));
  }
  return module.surfaces.empty() ? nullptr : std::make_shared<const Module>(std::move(module));
}

// An import, a manifest or a link can name any path, so only source code that really lies in the library is read.
std::shared_ptr<const Surface> LibraryCache::surface_of(const fs::path& file, const fs::path& root,
                                                        const Installation& installation) {
  const std::optional<support::FileStamp> stamp = support::stamp_of(file);
  const languages::Language* language = languages::with_grammar(file.native());
  if (language == nullptr && !file.has_extension() && std::ranges::count(file, "include") > 0)
    language = &languages::identify("cpp", "");
  if (!stamp || language == nullptr || language->modules.ecosystem == languages::Ecosystem::none ||
      !support::is_below(file.native(), root.native()) || exclusion_.withholds_library(file))
    return nullptr;
  std::unique_lock lock(mutex_);
  if (const auto kept = files_.find(file.native()); kept != files_.end() && kept->second.stamp == *stamp)
    return kept->second.surface;
  lock.unlock();

  std::string path = clean_text(file.lexically_relative(root).native());
  std::ranges::replace(path, '\n', ' ');
  auto surface = std::make_shared<Surface>(Surface{file, std::move(path), language, stamp->bytes});
  if (const std::optional<std::string_view> problem = read_surface(*surface, installation)) {
    spdlog::info("the library file {} is skipped: {}", file.string(), *problem);
    surface = nullptr;
  }
  lock.lock();
  source_bytes_ += surface ? surface->source_bytes : 0;
  if (source_bytes_ > limits::cached_library_bytes) {
    files_.clear();
    modules_.clear();
    source_bytes_ = 0;
  }
  files_[file.native()] = {*stamp, surface};
  return surface;
}
}  // namespace context_builder
