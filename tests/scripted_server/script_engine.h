// An engine that writes what the JSON file at $FORETYPE_SCRIPT says, with the tokenizer of the model that it is given.
//
// The file is read afresh for each job. Every field may be left out:
//   {"replies": [{"when": "text in the prompt", "say": "output", "ms_per_token": 0, "cut_off": false, "error": "..."}],
//    "load_ms": 0, "device": "cpu (scripted)", "gpu_unused": "cause; hint", "remote": "a URL",
//    "context_tokens": 8192, "log": "a file"}
// The reply whose `when` ends latest in the prompt is used, and "" is the fallback. Healing bytes are written first. A
// special token's spelling stands for that token, unless a NUL, which is not written, splits it. The log gets a line of
// JSON for each load, each job and each cancellation.
// A reply with "loses_card": true puts the engine on the CPU for good.
#pragma once

#include "engine/engine.h"

namespace test {
[[nodiscard]] std::unique_ptr<engine::Engine> load_script_engine(const engine::EngineOptions& options,
                                                                 const std::function<void(double)>& progress);
}  // namespace test
