// Runs a request, and writes what comes of it as OpenAI's objects: one at the end, or a stream of chunks.
#pragma once

#include <string>

#include "engine/engine.h"
#include "server/http/calls.h"
#include "server/http/completion_request.h"

namespace server::http {
// Returns once the job is submitted. Throws support::Error, before anything is sent, if the model cannot serve it.
void run_request(engine::Engine& engine, const std::string& model_id, const CompletionRequest& asked,
                 const Outlet& outlet);
}  // namespace server::http
