// Offers, chooses and downloads models.
import * as vscode from "vscode";

import { ConsentNeeded, listModels, pull } from "./hub";
import { notify, withProgress } from "./notify";
import type { Server } from "./server";
import { byteSize, megabytes, reasonOf } from "./wording";

export class Models {
  private downloading = false;

  constructor(private readonly server: Server) {}

  async offer(): Promise<void> {
    if (this.downloading) return;
    const buttons = { Download: "foretype.download", "Choose Model…": "foretype.chooseModel" };
    const listed = await listModels(this.server.binary()).catch(() => []);
    const usual = listed.find((model) => model.isDefault);
    // If a setting names the model, the server's message does too.
    const isNamed = this.server.status.message?.includes("foretype pull ") ?? false;
    const text =
      usual && !isNamed
        ? `a model is needed. Download ${usual.name} (${byteSize(usual.bytes)})? It runs on this machine, and your code stays here.`
        : (this.server.status.message ?? "a model is needed.");
    notify("Information", text, buttons);
  }

  /** Fetches the model that the settings call for, or this machine's default. */
  async downloadMissing(): Promise<void> {
    const name = vscode.workspace.getConfiguration("foretype").get<string>("model", "");
    if (await this.download(name === "" ? undefined : name)) await this.server.refreshStatus();
  }

  async choose(setting: "model" | "chat.model"): Promise<void> {
    const listed = await listModels(this.server.binary());
    const entries = listed.map((model) => ({
      label: `$(${model.isHere ? "check" : "cloud-download"}) ${model.name}`,
      description: byteSize(model.bytes) + (model.isDefault ? " · the default for this machine" : ""),
      detail: [model.fit, model.summary, model.from && `from ${model.from}`].filter(Boolean).join(" · "),
      model,
    }));
    const fromFile = { label: "$(file) A GGUF file…", model: undefined };
    const fromHub = { label: "$(globe) A Hugging Face repository…", model: undefined };
    const title = setting === "model" ? "The model for suggestions" : "The model for chat and refactors";
    const picked = await vscode.window.showQuickPick([...entries, fromFile, fromHub], { title });

    let name = picked?.model?.name;
    if (picked === fromFile) {
      name = (await vscode.window.showOpenDialog({ title, filters: { "GGUF models": ["gguf"] } }))?.[0]?.fsPath;
    } else if (picked === fromHub) {
      const typed = (await vscode.window.showInputBox({ title, placeHolder: "owner/repo[:quant]" }))?.trim();
      name = typed && `hf:${typed.replace(/^hf:/, "")}`;
    }
    if (!name) return;
    if (picked !== fromFile && !picked?.model?.isHere && !(await this.download(name))) return;
    await vscode.workspace.getConfiguration("foretype").update(setting, name, vscode.ConfigurationTarget.Global);
    await this.server.refreshStatus();
  }

  /** Says whether the model is now here. */
  private async download(name: string | undefined): Promise<boolean> {
    if (this.downloading) throw new Error("a download is under way; wait for it, or cancel it");
    this.downloading = true;
    try {
      return await this.pullWithProgress(name, false).catch(async (error: unknown) => {
        if (!(error instanceof ConsentNeeded)) throw error;
        const agreed = await vscode.window.showInformationMessage(`${error.message}.`, { modal: true }, "Download");
        return agreed !== undefined && this.pullWithProgress(name, true);
      });
    } catch (error) {
      notify("Error", reasonOf(error), { "Choose Model…": "foretype.chooseModel" });
      return false;
    } finally {
      this.downloading = false;
    }
  }

  private async pullWithProgress(name: string | undefined, agreed: boolean): Promise<boolean> {
    return withProgress("foretype", async (showShare, cancelled) => {
      const abort = new AbortController();
      cancelled.onCancellationRequested(() => {
        abort.abort();
      });
      showShare(0, `asking for ${name ?? "the model"}`);
      try {
        await pull(this.server.binary(), {
          name,
          agreed,
          signal: abort.signal,
          onStep: ({ stage, done, total }) => {
            showShare(done / Math.max(total, 1), `${stage}: ${megabytes(done)} of ${megabytes(total)} MB`);
          },
          onNotice: (notice) => {
            showShare(0, notice);
          },
        });
        return true;
      } catch (error) {
        if (cancelled.isCancellationRequested) return false;
        throw error;
      }
    });
  }
}
