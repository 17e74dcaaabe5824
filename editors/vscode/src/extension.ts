// The entry point: makes the parts, and gives each command to its part.
import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

import { ChatView } from "./chat/chat_view";
import { isServed } from "./client";
import { CursorRests } from "./cursor_rests";
import { GhostText } from "./ghost_text";
import { Models } from "./models";
import { NextEdits } from "./next_edit/next_edits";
import { notifyFailure } from "./notify";
import { PromptView } from "./prompt_view";
import { CodeActions, runAction } from "./refactor/code_actions";
import { Refactors } from "./refactor/refactors";
import { Server } from "./server";
import { StatusBar } from "./status_bar";
import { toggle, toggleLanguage } from "./switches";

let running: Server | undefined;

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (editor && isServed(editor.document)) return editor;
  throw new Error("this works on a file; put the cursor in one first");
}

async function locateBinary(): Promise<void> {
  const [file] = (await vscode.window.showOpenDialog({ title: "The foretype program" })) ?? [];
  if (!file) return;
  await vscode.workspace.getConfiguration("foretype").update("path", file.fsPath, vscode.ConfigurationTarget.Global);
}

async function openSettings(extensionId: string): Promise<void> {
  // In a remote window, the model and the engine are only on the remote machine's tab.
  const command = `workbench.action.${vscode.env.remoteName ? "openRemoteSettings" : "openSettings"}`;
  await vscode.commands.executeCommand(command, { query: `@ext:${extensionId}` });
}

/** Each command's failure is one message. */
function registerCommands(commands: Record<string, (...values: never[]) => unknown>): vscode.Disposable[] {
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`foretype.${name}`, async (...values: never[]) => {
      try {
        await run(...values);
      } catch (error) {
        notifyFailure(error);
      }
    }),
  );
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("foretype", { log: true });
  const codeActions = new CodeActions();
  const server = new Server(context.asAbsolutePath("bin/foretype"), log, codeActions.middleware);
  const models = new Models(server);
  const statusBar = new StatusBar(server, context.globalState, () => models.offer());
  const ghostText = new GhostText(server, context.extension.id, statusBar.setBusy.bind(statusBar));
  const promptView = new PromptView(server);
  const refactors = new Refactors(server);
  const nextEdits = new NextEdits(server, ghostText, refactors);
  const chat = new ChatView(server, refactors, vscode.Uri.joinPath(context.extensionUri, "dist"));

  const commands = registerCommands({
    menu: () => statusBar.showMenu(),
    toggle,
    toggleLanguage: () => toggleLanguage(activeEditor().document.languageId),
    dismiss: () => ghostText.dismiss(),
    takeNextEdit: () => nextEdits.advance(),
    rejectNextEdit: () => {
      nextEdits.reject();
    },
    restart: () => server.restart(),
    pause: () => server.request("foretype/pause", {}),
    resume: () => server.request("foretype/resume", {}),
    locate: locateBinary,
    download: (name?: string, chatModel?: string) => models.downloadMissing(name, chatModel),
    chooseModel: () => models.choose("model"),
    chooseChatModel: () => models.choose("chat.model"),
    openSettings: () => openSettings(context.extension.id),
    showLog: () => {
      log.show();
    },
    showPrompt: () => promptView.show(activeEditor()),
    refactor: () => (refactors.isProposalInView ? refactors.refine() : refactors.ask(activeEditor())),
    refine: (uri?: vscode.Uri) => refactors.refine(uri),
    check: (uri?: vscode.Uri) => refactors.check(uri),
    showCheckOutput: () => {
      refactors.checkOutput.show();
    },
    runAction: (action: lsp.CodeAction) => runAction(server, refactors, action),
    acceptHunk: (uri?: vscode.Uri, id?: number) => refactors.decide(true, uri, id),
    rejectHunk: (uri?: vscode.Uri, id?: number) => refactors.decide(false, uri, id),
    takeSpareKey: () => {
      refactors.keyGuard.take();
    },
    acceptAll: (uri?: vscode.Uri) => refactors.decideFile(true, uri),
    rejectAll: (uri?: vscode.Uri) => refactors.decideFile(false, uri),
    acceptEverything: (uri?: vscode.Uri) => refactors.decideEverything(true, uri),
    rejectEverything: (uri?: vscode.Uri) => refactors.decideEverything(false, uri),
    nextFile: (uri?: vscode.Uri) => refactors.goToFile(1, uri),
    previousFile: (uri?: vscode.Uri) => refactors.goToFile(-1, uri),
    chooseFile: (uri?: vscode.Uri) => refactors.chooseFile(uri),
    cancelRefactor: (uri?: vscode.Uri) => {
      refactors.cancel(uri);
    },
    openChat: () => chat.open(),
    newChat: () => {
      chat.clear();
    },
    explain: () => {
      const subject = activeEditor().selection.isEmpty ? "file" : "code";
      return Promise.all([chat.ask(`Explain this ${subject}.`), chat.open()]);
    },
  });
  const listeners = [
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("foretype.path")) void server.restart();
      else server.sendSettings();
    }),
    // Brings in the settings that Restricted Mode held back.
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      server.sendSettings();
    }),
  ];
  context.subscriptions.push(log, codeActions, statusBar, ghostText, promptView, refactors, nextEdits, chat);
  context.subscriptions.push(new CursorRests(server), ...commands, ...listeners);
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
