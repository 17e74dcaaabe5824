// Tells the server where the cursor rests, so that the first suggestion there comes at once.
import * as vscode from "vscode";

import { fromRange, isServed, toServerUri } from "./client";
import { cursorRests } from "./protocol";
import type { Server } from "./server";
import { isEnabled } from "./switches";

/** Longer than a held key takes to repeat, and shorter than a user takes to begin typing. */
const restMs = 200;

export class CursorRests implements vscode.Disposable {
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly server: Server) {
    let { client } = server;
    this.listeners = [
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === vscode.window.activeTextEditor) this.startWaiting();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === vscode.window.activeTextEditor?.document) this.startWaiting();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.startWaiting();
      }),
      // A new server has not heard where the cursor is.
      server.onStatus(() => {
        if (client !== server.client) this.startWaiting();
        client = server.client;
      }),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private startWaiting(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.send();
    }, restMs);
  }

  private send(): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !isServed(editor.document) || !isEnabled(editor.document)) return;
    const { document, selection } = editor;
    if (!vscode.workspace.getConfiguration("editor", document).get<boolean>("inlineSuggest.enabled", true)) return;
    const params = {
      textDocument: { uri: toServerUri(document.uri) },
      position: fromRange(new vscode.Range(selection.active, selection.active)).start,
    };
    this.server.client?.sendNotification(cursorRests, params).catch(() => null);
  }
}
