#include "support/saved_caches.h"

#include <spdlog/spdlog.h>

#include "support/error.h"
#include "support/os/paths.h"

namespace support {
void delete_unmasked_caches() {
  namespace fs = std::filesystem;
  try {
    for (const char* name : {"state", "prompts/packs"}) {
      std::error_code missing;
      for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder() / name, missing)) {
        if (entry.path().filename().native().starts_with(masked_file_prefix)) continue;
        std::error_code error;
        fs::remove(entry, error);
        if (error) spdlog::warn("{} may hold secrets and cannot be deleted; delete it yourself", entry.path().string());
      }
    }
  } catch (const Error&) {
    return;  // Without a home folder there is no cache.
  }
}
}  // namespace support
