// The `foretype lsp` process: starts it, keeps its settings in step, follows its status and restarts it after a crash.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { findBinary } from "./binary";
import { Client } from "./client";
import { askUser, type Buttons, notify, showLog } from "./notify";
import { type Methods, type Status, statusChanged } from "./protocol";
import { changedSettings, type ServerSettings, serverSettings } from "./settings";
import { reasonOf } from "./wording";

const mostRestarts = 3;
const crashMemoryMs = 5 * 60_000;

const starting: Status = {
  state: "loading",
  message: null,
  model: null,
  contextTokens: 0,
  device: null,
  percent: null,
  errorKind: null,
  needsModel: false,
  gpuUnused: null,
  remote: null,
};

interface Connection {
  child: ChildProcessWithoutNullStreams;
  client: Client;
  settings: ServerSettings;
  initialized: boolean;
}

export function currentSettings(): ServerSettings {
  const configuration = vscode.workspace.getConfiguration("foretype");
  return serverSettings((key) => configuration.inspect(key));
}

function showMessage({ type, message }: lsp.ShowMessageParams): void {
  const level = type === lsp.MessageType.Error ? "Error" : type === lsp.MessageType.Warning ? "Warning" : "Information";
  notify(level, message.replace(/^foretype: /, ""));
}

async function showQuestion({ message, actions = [] }: lsp.ShowMessageRequestParams) {
  const titles = actions.map(({ title }) => title);
  const chosen = await askUser(message, titles);
  return actions.find(({ title }) => title === chosen) ?? null;
}

export class Server {
  status = starting;
  private readonly statusEmitter = new vscode.EventEmitter<void>();
  readonly onStatus = this.statusEmitter.event;
  private connection: Connection | undefined;
  private turn = Promise.resolve(); // Starts and stops go one after another.
  private crashTimes: number[] = [];

  constructor(
    private readonly bundled: string,
    private readonly log: vscode.LogOutputChannel,
    private readonly middleware: lsp.Middleware,
  ) {}

  /** The client, while the server can take requests. */
  get client(): Client | undefined {
    return this.connection?.initialized ? this.connection.client : undefined;
  }

  binary(): string {
    // The setting has machine scope, so VS Code takes no workspace's value for it.
    const setting = vscode.workspace.getConfiguration("foretype").get<unknown>("path");
    const searchPath = process.env.PATH ?? "";
    const places = { bundled: this.bundled, searchPath, home: homedir() };
    return findBinary({ ...places, setting: typeof setting === "string" ? setting : "" });
  }

  /** Ends the shared server too, if this window is on it. */
  restart(): Promise<void> {
    this.crashTimes = [];
    return this.inTurn(async () => {
      await this.client?.sendNotification("foretype/restart", {}).catch(() => null);
      await this.disconnect();
      await this.connect();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.disconnect());
  }

  sendSettings(): void {
    const { connection } = this;
    if (!connection?.initialized) return;
    const current = currentSettings();
    const settings = changedSettings(connection.settings, current);
    if (Object.keys(settings).length === 0) return;
    connection.settings = current;
    // The client logs a failure to send, and a restart sends everything again.
    connection.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings }).catch(() => null);
  }

  /** Also makes a server without a model look for one again. */
  async refreshStatus(): Promise<void> {
    const { connection } = this;
    const status = await this.request("foretype/status", {}).catch(() => undefined);
    if (status && connection === this.connection) this.setStatus(status);
  }

  /** Rejects with cause and hint, or with whatever is at hand once `cancelled` has fired. */
  async request<M extends keyof Methods>(
    method: M,
    params: Methods[M][0],
    cancelled = new vscode.CancellationTokenSource().token,
    onPartial?: (partial: Methods[M][2]) => void,
  ): Promise<Methods[M][1]> {
    if (!this.client) await this.turn;
    const { client } = this;
    if (!client) throw new Error(this.status.message ?? "the server is not running; restart it");
    const partialResultToken = onPartial && randomUUID();
    const progress = new lsp.ProgressType<Methods[M][2]>();
    const listener = partialResultToken && client.onProgress(progress, partialResultToken, onPartial);
    try {
      return await client.sendRequest(method, { ...params, partialResultToken }, cancelled);
    } catch (error) {
      const lost = error instanceof lsp.ResponseError && error.code === lsp.ErrorCodes.PendingResponseRejected;
      throw lost ? new Error("the server stopped before it had finished; try again") : error;
    } finally {
      listener?.dispose();
    }
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    return (this.turn = this.turn.then(step));
  }

  private setStatus(status: Status): void {
    this.status = status;
    this.statusEmitter.fire();
  }

  private fail(message: string, buttons?: Buttons): void {
    this.log.error(message);
    this.setStatus({ ...starting, state: "error", message });
    if (buttons) notify("Error", message, buttons);
  }

  private async connect(): Promise<void> {
    let child: ChildProcessWithoutNullStreams;
    try {
      // Not in the workspace, where a relative `model` would name the repository's own file.
      child = spawn(this.binary(), ["lsp"], { cwd: homedir() });
    } catch (error) {
      this.fail(reasonOf(error), { "Locate Program…": "foretype.locate" });
      return;
    }
    this.setStatus(starting);
    this.log.info(`Starting ${child.spawnfile} lsp`);
    const settings = currentSettings();
    const options = { outputChannel: this.log, middleware: this.middleware, initializationOptions: settings };
    const connection = { child, client: new Client(child, options), settings, initialized: false };
    this.connection = connection;
    const ended = this.watch(connection);

    connection.client.onNotification(lsp.ShowMessageNotification.type, showMessage);
    connection.client.onRequest(lsp.ShowMessageRequest.type, showQuestion);
    connection.client.onNotification(statusChanged, (status) => {
      if (connection === this.connection) this.setStatus(status);
    });
    // A program that never answers is no language server, and must not hold up a restart for good.
    const deadline = setTimeout(() => child.kill("SIGKILL"), 30_000);
    try {
      connection.initialized = await Promise.race([connection.client.start().then(() => true), ended]);
      this.sendSettings();
      void this.refreshStatus();
    } catch {
      child.kill("SIGKILL");
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Logs what the process writes, and deals with its end. */
  private watch(connection: Connection): Promise<false> {
    let lastWords = "";
    createInterface({ input: connection.child.stderr }).on("line", (line) => {
      lastWords = line;
      const [, level, text = line] = /^\d\d:\d\d:\d\d (\w+): (.*)/.exec(line) ?? [];
      this.log[level === "error" ? "error" : level === "warning" ? "warn" : "info"](text);
    });
    connection.child.on("error", (error) => (lastWords = error.message));
    return new Promise((resolve) => {
      connection.child.on("close", (code, signal) => {
        resolve(false);
        if (connection !== this.connection) return;
        this.connection = undefined;
        const how = signal ?? `exit code ${String(code)}`;
        if (connection.initialized) {
          this.recover(how);
        } else {
          const { spawnfile } = connection.child;
          const message = `${spawnfile} did not start (${lastWords || how}); build it again, or locate another`;
          this.fail(message, { "Locate Program…": "foretype.locate", ...showLog });
        }
      });
    });
  }

  /** A run of crashes gets one message. The status bar tells the rest. */
  private recover(how: string): void {
    this.crashTimes = [...this.crashTimes.filter((time) => Date.now() - time < crashMemoryMs), Date.now()];
    if (this.crashTimes.length > mostRestarts) {
      this.fail(`the server keeps crashing (${how}); read the log, then restart it`);
      return;
    }
    if (this.crashTimes.length === 1) notify("Warning", `the server crashed (${how}) and is restarting`, showLog);
    this.log.error(`The server crashed (${how}).`);
    void this.inTurn(() => this.disconnect().then(() => this.connect()));
  }

  private async disconnect(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    await connection?.client.stop().catch(() => connection.child.kill("SIGKILL"));
  }
}
