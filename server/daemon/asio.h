// The parts of Boost.Asio that this folder uses.
#pragma once

#include <utility>  // Boost 1.74's Asio needs it and does not include it.
// Keeps the formatter from sorting Asio above it.
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <functional>

#include "support/os/descriptor.h"
#include "support/post.h"

namespace server {
namespace asio = boost::asio;
using Socket = asio::local::stream_protocol::socket;
using Acceptor = asio::local::stream_protocol::acceptor;
using support::Descriptor;

template <class Context>
[[nodiscard]] support::Post post_to(Context& context) {
  return [&context](std::function<void()> task) { asio::post(context, std::move(task)); };
}

// Takes the place of whatever the timer was set for. The loop must not run once the timer is gone.
inline void after(asio::steady_timer& timer, std::chrono::milliseconds delay, std::function<void()> task) {
  timer.expires_after(delay);
  timer.async_wait([task = std::move(task)](const boost::system::error_code& cancelled) {
    if (!cancelled) task();
  });
}
}  // namespace server
