-- `:checkhealth foretype`
local config = require("foretype.config")
local health = vim.health
local program = require("foretype.program")

local M = {}

local patience_ms = 10000

---@return boolean is_found
local function check_program()
  local command, problem = program.command({ "--version" })
  if not command then
    health.error(problem --[[@as string]])
    return false
  end
  local run = vim.system(command):wait(patience_ms)
  if run.code == 0 then
    health.ok(("%s at %s"):format(vim.trim(run.stdout), command[1]))
  else
    health.error(("%s does not run: %s"):format(command[1], run.stderr), "Build it again, with scripts/quickstart.")
  end
  return run.code == 0
end

local function check_server()
  local status, is_answered = require("foretype.status"), false
  require("foretype.server").refresh_status(function()
    is_answered = true
  end)
  vim.wait(patience_ms, function()
    return is_answered
  end)
  local report = table.concat(status.describe(), "\n")
  if not is_answered then
    health.error("The server does not answer.", "See `:Foretype log`, then run `:Foretype restart`.")
  elseif status.current.state == "error" then
    health.error(report, status.current.needsModel and "Run `:Foretype pull`." or "See `:Foretype log`.")
  elseif status.current.state == "stopped" then
    health.warn(report, "Run `:Foretype restart`.")
  elseif status.current.state == "paused" then
    health.warn(report, "Run `:Foretype resume`.")
  else
    (status.current.gpuUnused and health.warn or health.ok)(report)
  end
  if #vim.lsp.get_clients({ name = "foretype" }) > 1 then
    health.warn("Two servers are running.", 'The plugin starts its own: remove `vim.lsp.enable("foretype")`.')
  end
  health.info("Log: " .. program.log_path())
end

local function check_suggestions()
  local key, is_chosen = config.key("accept")
  if not config.is_enabled_globally() then
    health.warn("Suggestions are off.", "Run `:Foretype enable`.")
  elseif vim.lsp.inline_completion and vim.lsp.inline_completion.is_enabled() then
    health.info("`vim.lsp.inline_completion` is on, so Neovim draws the suggestions, after its wait of 200 ms.")
  elseif key and (is_chosen or not require("foretype.keys").is_taken(key)) then
    health.ok(key .. " accepts a suggestion.")
  elseif vim.fn.hasmapto("<Plug>(foretype-accept)", "i") == 1 then
    health.ok("You have mapped <Plug>(foretype-accept).")
  else
    health.warn("foretype has no key of its own to accept a suggestion.", {
      'Unless a map of yours calls `require("foretype").accept()`, see `:help foretype-keys`.',
    })
  end
  if vim.fn.executable("inotifywait") == 0 then
    health.info("With inotify-tools installed, the server would notice files that other programs write.")
  end
end

local function check_next_edits()
  local key, is_chosen = config.key("accept_edit")
  local is_off = vim.tbl_get(config.options.settings, "next_edit", "enabled") == false
  if is_off or not config.options.auto_trigger then
    health.info(("Next edits are off, since `%s` is false."):format(is_off and "next_edit.enabled" or "auto_trigger"))
  elseif not key then
    health.info("foretype has no key of its own to accept a next edit; see `:help foretype-next-edits`.")
  elseif is_chosen or select(2, config.key("accept")) or not require("foretype.keys").is_taken(key) then
    health.ok(key .. " jumps to a next edit, and accepts it.")
  else
    health.info(key .. " accepts a next edit in Normal mode only, since it is mapped in Insert mode.")
  end
end

function M.check()
  health.start("Set-up")
  if not config.is_set then
    return health.error("setup() has not run.", 'Call `require("foretype").setup()`, in Neovim 0.11 or later.')
  end
  check_suggestions()
  check_next_edits()
  if check_program() then
    health.start("Server")
    check_server()
    health.start("foretype doctor")
    local command = assert(program.command(vim.list_extend({ "doctor" }, program.setting_flags())))
    local run = vim.system(command):wait(patience_ms);
    (run.code == 0 and health.info or health.error)(vim.trim((run.stdout or "") .. (run.stderr or "")))
  end
end

return M
