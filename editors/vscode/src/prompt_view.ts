// Shows the exact prompt at the cursor in a read-only editor, under a summary of its layers.
import * as vscode from "vscode";

import { fromRange, toServerUri } from "./client";
import type { Server } from "./server";
import { count } from "./wording";

const uri = vscode.Uri.from({ scheme: "foretype-prompt", path: "/foretype prompt" });

export class PromptView implements vscode.Disposable {
  private text = "";
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(uri.scheme, {
    onDidChange: this.changed.event,
    provideTextDocumentContent: () => this.text,
  });

  constructor(private readonly server: Server) {}

  dispose(): void {
    this.registration.dispose();
  }

  async show({ document, selection }: vscode.TextEditor): Promise<void> {
    const prompt = await this.server.request("foretype/prompt", {
      textDocument: { uri: toServerUri(document.uri) },
      position: fromRange(selection).end,
    });
    const layers = prompt.layers.map(
      ({ name, tokens, files }) => `  ${name}: ${count(tokens, "token")}, ${count(files.length, "file")}`,
    );
    const place = `${vscode.workspace.asRelativePath(document.uri)}:${selection.end.line + 1}`;
    const heading = `The prompt at ${place} has ${count(prompt.tokens, "token")}.`;
    this.text = [heading, ...layers, "─".repeat(60), prompt.text].join("\n");
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
  }
}
