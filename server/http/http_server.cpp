#include "server/http/http_server.h"

#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>

#include "server/http/api.h"
#include "server/http/beast/port.h"
#include "settings/options.h"

namespace server {
HttpServer::HttpServer(boost::asio::io_context& loop, host::ModelHost& host, std::string_view address,
                       const settings::Settings& settings) {
  const http::Address parsed = http::parse_address(address);
  port_ = std::make_unique<http::Port>(loop, parsed, settings.server_api_key.has_value());
  api_ = std::make_shared<http::Api>(
      host, port_->loop(), port_->worker(),
      http::Access{.own_host = parsed.host, .key = settings.server_api_key, .origins = settings.server_origins},
      http::Defaults{.completion = settings::completion_options(settings),
                     .thinking = settings.chat_thinking.value_or(false)});
  port_->serve(api_);
  spdlog::info("serving the OpenAI API at {}/v1", url());
}

HttpServer::~HttpServer() = default;

void HttpServer::check(std::string_view address, const settings::Settings& settings) {
  boost::asio::io_context loop;
  const http::Port trial(loop, http::parse_address(address), settings.server_api_key.has_value());
}

const std::string& HttpServer::url() const { return port_->url(); }
}  // namespace server
