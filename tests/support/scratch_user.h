// A fixture that gives a test its own home, settings and cache folders, and a repository.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace support {
class ScratchUser : public testing::Test {
 protected:
  ScratchUser() {
    std::filesystem::create_directories(repository);
    setenv("HOME", home.c_str(), 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_CACHE_HOME");
    for (const char* variable : {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "LLAMA_CACHE"}) unsetenv(variable);
  }
  ~ScratchUser() override { std::filesystem::remove_all(home); }

  const std::filesystem::path home = testing::TempDir() + "foretype-lsp-" + std::to_string(getpid());
  const std::filesystem::path repository = home / "project";
  const std::filesystem::path user_file = home / ".config/foretype/config.toml";
  const std::filesystem::path repository_file = repository / ".foretype.toml";
};
}  // namespace support
