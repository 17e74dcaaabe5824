// vscode-languageclient, fitted to foretype: which documents it sends, and what it leaves to the extension.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { withoutOvertakenChanges } from "./sync_order";

const cellScheme = "vscode-notebook-cell";

export const servedDocuments = ["file", "untitled", cellScheme].map((scheme) => ({ scheme }));

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(servedDocuments, document) > 0;
}

export function isServedUri(uri: vscode.Uri): boolean {
  return servedDocuments.some(({ scheme }) => scheme === uri.scheme);
}

/** A notebook's cell goes as a file inside the notebook, so that the rules that exclude the notebook cover it too. */
export function toServerUri(uri: vscode.Uri): string {
  if (uri.scheme !== cellScheme || !uri.path.startsWith("/")) return uri.toString();
  return vscode.Uri.file(`${uri.path}/${encodeURIComponent(uri.fragment)}`).toString();
}

export function fromServerUri(text: string): vscode.Uri {
  const uri = vscode.Uri.parse(text);
  return vscode.workspace.textDocuments.find((open) => toServerUri(open.uri) === uri.toString())?.uri ?? uri;
}

export function toRange({ start, end }: lsp.Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function fromRange({ start, end }: vscode.Range): lsp.Range {
  return lsp.Range.create(start.line, start.character, end.line, end.character);
}

/** The first and last line of a selection, counted from 1. One that ends in column 0 leaves that line out. */
export function lineNumbers({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 ? end.line : end.line + 1];
}

// Ghost text is streamed by our own provider. The server's commands are for editors without a plugin, and would take
// the names of ours.
const replacedFeatures: string[] = [lsp.InlineCompletionRequest.method, lsp.ExecuteCommandRequest.method];

/** Talks to one process, once. It shows no message and restarts nothing: its owner does. */
export class Client extends lsp.LanguageClient {
  constructor(child: ChildProcessWithoutNullStreams, options: lsp.LanguageClientOptions) {
    super("foretype", () => Promise.resolve({ reader: child.stdout, writer: child.stdin }), {
      ...options,
      documentSelector: servedDocuments,
      middleware: { ...options.middleware, sendNotification: withoutOvertakenChanges() },
      uriConverters: { code2Protocol: toServerUri, protocol2Code: fromServerUri },
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => ({ action: lsp.CloseAction.DoNotRestart, handled: true, message: "The connection closed." }),
      },
    });
  }

  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    if ("registrationType" in feature && replacedFeatures.includes(feature.registrationType.method)) return;
    super.registerFeature(feature);
  }

  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { foretypeStatus: true };
  }
}
