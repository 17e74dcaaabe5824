// The status bar item, its menu, and the one message that each of the server's troubles gets.
import * as vscode from "vscode";

import { chooseModel, notify, showLog } from "./notify";
import type { Server } from "./server";
import { isEnabled } from "./switches";
import { describeStatus, withEditorHint } from "./wording";

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 0);
  private readonly listeners: vscode.Disposable[];
  private busy = false;
  private announced: string | null = null;

  constructor(
    private readonly server: Server,
    private readonly memento: vscode.Memento,
    private readonly offerModel: () => Promise<void>,
  ) {
    const draw = (): void => {
      this.draw();
    };
    this.listeners = [
      server.onStatus(() => {
        this.draw();
        this.announce();
      }),
      vscode.window.onDidChangeActiveTextEditor(draw),
      vscode.workspace.onDidOpenTextDocument(draw), // How a change of language shows.
      vscode.workspace.onDidChangeConfiguration(draw),
    ];
    this.item.name = "foretype";
    this.item.command = "foretype.menu";
    this.draw();
    this.item.show();
  }

  dispose(): void {
    vscode.Disposable.from(this.item, ...this.listeners).dispose();
  }

  setBusy(busy: boolean): void {
    this.busy = busy;
    this.draw();
  }

  async showMenu(): Promise<void> {
    const { status } = this.server;
    const document = vscode.window.activeTextEditor?.document;
    const turn = (enabled: boolean): string => (enabled ? "$(circle-slash) Turn Off" : "$(sparkle) Turn On");
    const entry = (label: string, command: string) => ({ label, command: `foretype.${command}` });
    const entries = [
      status.needsModel && entry("$(cloud-download) Download the Model", "download"),
      status.state === "paused" && entry("$(debug-continue) Resume", "resume"),
      entry(`${turn(isEnabled())} Suggestions`, "toggle"),
      document && entry(`${turn(isEnabled(document))} Suggestions for ${document.languageId}`, "toggleLanguage"),
      entry("$(comment-discussion) Open Chat", "openChat"),
      entry("$(edit) Refactor…", "refactor"),
      entry("$(package) Choose Model…", "chooseModel"),
      entry("$(package) Choose Chat Model…", "chooseChatModel"),
      entry("$(gear) Settings", "openSettings"),
      entry("$(eye) Show Prompt", "showPrompt"),
      entry("$(output) Show Log", "showLog"),
      status.state !== "paused" && entry("$(debug-pause) Pause and Free the Memory", "pause"),
      entry("$(debug-restart) Restart Server", "restart"),
    ].filter((candidate) => typeof candidate === "object");
    const placeHolder = describeStatus(status, { enabled: true, busy: false }).details.join(" · ");
    const picked = await vscode.window.showQuickPick(entries, { title: "foretype", placeHolder });
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup"); // The click took the focus.
    if (picked) await vscode.commands.executeCommand(picked.command);
  }

  private draw(): void {
    const enabled = isEnabled(vscode.window.activeTextEditor?.document);
    const { text, details, tone } = describeStatus(this.server.status, { enabled, busy: this.busy });
    this.item.text = text;
    this.item.tooltip = details.join("\n");
    this.item.backgroundColor = tone && new vscode.ThemeColor(`statusBarItem.${tone}Background`);
  }

  private announce(): void {
    const { state, message, needsModel, gpuUnused } = this.server.status;
    if (gpuUnused && this.memento.get("gpuUnused") !== gpuUnused) {
      void this.memento.update("gpuUnused", gpuUnused);
      notify("Warning", `the GPU is not used: ${gpuUnused}`);
    }
    if (state === "ready" || state === "warming") this.announced = null;
    // A server that is not running has had its message already.
    if (state !== "error" || !this.server.client || message === null || message === this.announced) return;
    this.announced = message;
    if (needsModel) void this.offerModel();
    else notify("Error", withEditorHint(message, null), { ...chooseModel, ...showLog });
  }
}
