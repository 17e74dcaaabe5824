// The way to hand work to another thread.
#pragma once

#include <functional>

namespace lsp {
// May be called from any thread. Tasks run later, one at a time, in the order in which they were posted.
using Post = std::function<void(std::function<void()> task)>;
}  // namespace lsp
