// Runs a request to /infill, and writes what comes of it as llama-server does.
#pragma once

#include <string>

#include "completion/raw/infiller.h"
#include "server/http/calls.h"
#include "server/http/completion_request.h"

namespace server::http {
// Returns once the job is submitted. Throws support::Error, before anything is sent, if the model cannot serve it.
void run_infill(const engine::Engine& engine, completion::Infiller& infiller, const std::string& model_id,
                const InfillRequest& asked, const Outlet& outlet);
}  // namespace server::http
