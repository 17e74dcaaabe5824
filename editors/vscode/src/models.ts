// Offers, chooses and downloads models.
import * as vscode from "vscode";

import { type ListedModel, listModels, type ModelSetting, serverFor, suits, useModel } from "./hub";
import { chooseModel, notify, notifyError, withProgress } from "./notify";
import type { Pulled } from "./protocol";
import { currentSettings, type Server } from "./server";
import { byteSize, megabytes, reasonOf } from "./wording";

function withSize({ name, bytes }: ListedModel): string {
  return `${name} (${byteSize(bytes)})`;
}

function entryFor(model: ListedModel, setting: ModelSetting): vscode.QuickPickItem & { model?: ListedModel } {
  const remarks = [
    byteSize(model.bytes),
    model.isHere && model.usedAs.includes(setting) && "in use",
    model.isDefault && setting === "model" && "the default for this machine",
    model.isChatOffer && setting === "chat.model" && "recommended",
  ];
  return {
    label: `$(${model.isHere ? "check" : "cloud-download"}) ${model.name}`,
    description: remarks.filter(Boolean).join(" · "),
    detail: [model.fit, model.summary, model.from && `from ${model.from}`].filter(Boolean).join(" · "),
    model,
  };
}

export class Models {
  private downloads = 0;
  private hasOfferedChat = false;

  constructor(private readonly server: Server) {}

  async offer(): Promise<void> {
    if (this.downloads > 0) return;
    const listed = await this.list().catch(() => []);
    const usual = listed.find((model) => model.isDefault);
    const chat = listed.find((model) => model.isChatOffer);
    const { message, errorKind, needsModel } = this.server.status;
    if (usual && chat && errorKind === "no_model") {
      this.hasOfferedChat = true;
      const text = `a model is needed. Download ${withSize(usual)} for suggestions, and ${withSize(chat)} for chat and refactors? They run on this machine, and your code stays here.`;
      notify("Information", text, {
        Download: ["foretype.download", usual.name, chat.name],
        "Suggestions Only": ["foretype.download", usual.name],
        ...chooseModel,
      });
    } else if (usual && errorKind === "no_model") {
      const text = `a model is needed. Download ${withSize(usual)}? It runs on this machine, and your code stays here.`;
      notify("Information", text, { Download: "foretype.download", ...chooseModel });
    } else if (needsModel && message) {
      notifyError(message, errorKind);
    }
  }

  /**
   * Without a name, fetches the model that the settings call for, or this machine's default. `chatModel` follows it, and
   * the user has agreed to its size.
   */
  async downloadMissing(name?: string, chatModel?: string, consent?: boolean): Promise<void> {
    const pulled = await this.download(name, consent);
    if (!pulled) return;
    if (pulled.notes.length > 0) notify("Information", pulled.notes.join(" "));
    await this.server.refreshStatus();
    if (chatModel) await this.downloadMissing(chatModel, undefined, true);
    else if (!this.hasOfferedChat) await this.offerChatModel();
  }

  async choose(setting: ModelSetting): Promise<void> {
    const own = currentSettings();
    const ownUrl = ["engine.url", ...(setting === "chat.model" ? ["chat.url"] : [])].find((key) => own[key]);
    if (ownUrl) {
      throw new Error(`foretype.${ownUrl} names a server for this editor alone; name its model in foretype.${setting}`);
    }
    const url = await serverFor(this.server.binary(), setting);
    await (url ? this.askForName(setting, url) : this.chooseFromList(setting));
  }

  private async askForName(setting: ModelSetting, url: string): Promise<void> {
    const title = `The model to ask ${url} for`;
    const name = await vscode.window.showInputBox({
      title,
      placeHolder: "Its name there, or nothing to let foretype choose",
    });
    if (name !== undefined) await this.use(setting, name.trim() === "" ? null : name.trim());
  }

  private async chooseFromList(setting: ModelSetting): Promise<void> {
    const entries = (await this.list()).filter((each) => suits(each, setting)).map((each) => entryFor(each, setting));
    const fromFile = { label: "$(file) A GGUF file…", model: undefined };
    const fromHub = { label: "$(globe) A Hugging Face repository…", model: undefined };
    const automatic = { label: "$(sparkle) Let foretype choose", model: undefined };
    const title = setting === "model" ? "The model for suggestions" : "The model for chat and refactors";
    const picked = await vscode.window.showQuickPick([...entries, fromFile, fromHub, automatic], { title });
    if (picked === automatic) return this.use(setting, null);

    let name = picked?.model?.name;
    if (picked === fromFile) {
      name = (await vscode.window.showOpenDialog({ title, filters: { "GGUF models": ["gguf"] } }))?.[0]?.fsPath;
    } else if (picked === fromHub) {
      const typed = (await vscode.window.showInputBox({ title, placeHolder: "owner/repo[:quant]" }))?.trim();
      name = typed && `hf:${typed.replace(/^hf:/, "")}`;
    }
    if (!name) return;
    // The download's notes are not shown, because they would ask for the setting that is made here.
    if (picked !== fromFile && !picked?.model?.isHere && !(await this.download(name))) return;
    await this.use(setting, name);
  }

  private list(): Promise<ListedModel[]> {
    return listModels(this.server.binary(), currentSettings());
  }

  /** The choice goes in config.toml, where every editor and command finds it. VS Code's own setting would override it. */
  private async use(setting: ModelSetting, name: string | null): Promise<void> {
    const { message, overrides } = await useModel(this.server.binary(), setting, name);
    const configuration = vscode.workspace.getConfiguration("foretype");
    const wasSet = configuration.inspect(setting)?.globalValue !== undefined;
    if (wasSet) await configuration.update(setting, undefined, vscode.ConfigurationTarget.Global);
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    const self = folder === undefined ? "An editor has " : `The editor in ${folder} has `;
    const others = overrides.filter((sentence) => !wasSet || !sentence.startsWith(self));
    notify(others.length > 0 ? "Warning" : "Information", [message, ...others].join(" "));
    await this.server.refreshStatus();
    if (setting === "model" && name !== null) await this.offerChatModel();
  }

  private async offerChatModel(): Promise<void> {
    const listed = await this.list();
    const chat = listed.find((model) => model.isChatOffer);
    const isBase = listed.some((model) => model.usedAs.includes("model") && !suits(model, "chat.model"));
    if (!chat || !isBase || this.server.status.remote) return;
    this.hasOfferedChat = true;
    notify("Information", `this model only completes code. Download ${withSize(chat)} for chat and refactors?`, {
      Download: ["foretype.download", chat.name],
      "Choose Chat Model…": "foretype.chooseChatModel",
    });
  }

  /** Gives nothing if the download failed, or was declined or cancelled. */
  private async download(name?: string, consent?: boolean): Promise<Pulled | undefined> {
    return withProgress("foretype", async (showShare, cancelled) => {
      showShare(0, `asking for ${name ?? "the model"}`);
      this.downloads += 1;
      try {
        const pulled = await this.server.request("foretype/pull", { name, consent }, cancelled, (progress) => {
          if ("notice" in progress) {
            showShare(0, progress.notice);
            return;
          }
          const { stage, done, total } = progress;
          showShare(done / Math.max(total, 1), `${stage}: ${megabytes(done)} of ${megabytes(total)} MB`);
        });
        return pulled.path === null ? undefined : pulled;
      } catch (error) {
        if (cancelled.isCancellationRequested) return undefined;
        notify("Error", reasonOf(error), chooseModel);
        return undefined;
      } finally {
        this.downloads -= 1;
      }
    });
  }
}
