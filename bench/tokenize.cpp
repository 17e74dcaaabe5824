// Tokenizes files, and says how long each step took. The ids of FILE go to FILE.ids, as 32-bit integers.
#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <string>
#include <utility>

#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"
#include "support/os/mapped_file.h"

int main(int argc, char** argv) try {
  if (argc < 2) throw support::Error("no model is named", "run `tokenize MODEL.gguf [FILE...]`");
  using Clock = std::chrono::steady_clock;
  auto start = Clock::now();
  const auto milliseconds = [&] {
    const auto previous = std::exchange(start, Clock::now());
    return std::chrono::duration<double, std::milli>(start - previous).count();
  };

  const engine::Gguf file(argv[1]);
  fmt::print("open: {:.1f} ms for a header of {} bytes\n", milliseconds(), file.header().size());
  const engine::Tokenizer tokenizer(file);
  fmt::print("build: {:.1f} ms for {} tokens\n", milliseconds(), tokenizer.size());

  for (const std::filesystem::path path : std::span(argv + 2, argv + argc)) {
    const support::MappedFile text(path);
    start = Clock::now();
    const auto tokens = tokenizer.encode(text.text());
    fmt::print("{}: {:.1f} ms for {} bytes\n", path.filename().string(), milliseconds(), text.text().size());
    std::ofstream(path.string() + ".ids", std::ios::binary)
        .write(reinterpret_cast<const char*>(tokens.data()), std::ssize(std::as_bytes(std::span(tokens))));
  }
} catch (const support::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
