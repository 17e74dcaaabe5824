// The methods that foretype adds to LSP, as docs/reference/protocol.md gives them.
import * as lsp from "vscode-languageclient/node";

import type { Mention } from "./chat/messages";

export type ErrorKind = "no_model" | "model_not_fetched" | "needs_chat_model" | "needs_consent" | "paused" | "other";

/** The kind of a failed request. An error that did not come from the server is "other". */
export function errorKindOf(error: unknown): ErrorKind {
  const data = error instanceof lsp.ResponseError ? (error.data as { kind?: ErrorKind } | null | undefined) : undefined;
  return data?.kind ?? "other";
}

export interface Status {
  state: "loading" | "warming" | "ready" | "error" | "idle" | "paused";
  message: string | null;
  model: string | null;
  contextTokens: number;
  device: string | null;
  percent: number | null;
  errorKind: ErrorKind | null;
  needsModel: boolean;
  gpuUnused: string | null;
  remote: string | null;
}

export interface Prompt {
  text: string;
  tokens: number;
  layers: { name: string; tokens: number; files: string[] }[];
}

export interface Pulled {
  /** Null if the user declined a large download. */
  path: string | null;
  notes: string[];
}

/** Bytes so far, or a notice such as a wait for the hub's rate limit. */
export type PullProgress = { stage: string; done: number; total: number } | { notice: string };

export interface RefactorParams {
  textDocument: lsp.TextDocumentIdentifier;
  range?: lsp.Range;
  instruction?: string;
  /** Code to put in, in the place of an instruction. */
  code?: string;
  /** What is on show, as each file's whole text. The reply replaces it. */
  proposal?: { uri: string; text: string }[];
  /** A command that the user has agreed to run. */
  check?: string;
}

export interface Check {
  state: "passed" | "failed" | "not checked";
  message: string;
  /** A command that the project's files suggest, if none is set. */
  proposed?: string;
}

export interface Refactored {
  edit: lsp.WorkspaceEdit;
  warnings: string[];
  check?: Check;
}

export interface RefactoredSoFar {
  version: number;
  edits: lsp.TextEdit[];
  line: number;
}

export interface RebaseParams {
  textDocument: lsp.TextDocumentIdentifier;
  baseText: string;
  edits: lsp.TextEdit[];
}

export interface Rebased {
  version: number;
  /** One for each edit that was sent. */
  edits: (lsp.TextEdit | "applied" | "conflict")[];
}

export interface AskParams {
  question: string;
  textDocument?: lsp.TextDocumentIdentifier;
  range?: lsp.Range;
  conversation?: string;
  /** The earlier turns on show. The server lacks those that were stopped, and all of them after a restart. */
  history: { question: string; answer: string }[];
}

export interface Citation extends lsp.Location {
  label: string;
}

export interface Answer {
  answer: string;
  citations: Citation[];
  sources: Citation[];
  conversation: string;
}

export interface AnswerPiece {
  text?: string;
  thinking?: string;
  sources?: Citation[];
}

export interface Suggestions {
  items: { insertText: string; range: lsp.Range }[];
}

export interface Diagnostic {
  uri: string;
  range: lsp.Range;
  message: string;
}

export interface NextEditParams {
  textDocument: lsp.VersionedTextDocumentIdentifier;
  position: lsp.Position;
  context: { diagnostics: Diagnostic[] };
}

export interface NextEdit {
  /** The version is null if the file is not open. */
  textDocument: lsp.OptionalVersionedTextDocumentIdentifier;
  range: lsp.Range;
  text: string;
  /** The whole lines that the range touches, as the server saw them. */
  oldLines: string[];
  command: { command: string; arguments: [id: string] };
}

/** Each method that the extension calls: its parameters, its result, and its partial results. */
export interface Methods {
  "foretype/status": [object, Status, never];
  "foretype/pause": [object, null, never];
  "foretype/resume": [object, null, never];
  "foretype/pull": [{ name?: string; consent?: boolean }, Pulled, PullProgress];
  "foretype/prompt": [lsp.TextDocumentPositionParams, Prompt, never];
  "foretype/inlineCompletion": [lsp.InlineCompletionParams, Suggestions, Suggestions];
  "foretype/nextEdit": [NextEditParams, { edits: NextEdit[] }, never];
  "foretype/refactor": [RefactorParams, Refactored, RefactoredSoFar | { output: string }];
  "foretype/rebase": [RebaseParams, Rebased, never];
  "foretype/ask": [AskParams, Answer, AnswerPiece];
  "foretype/mentions": [{ prefix: string }, { items: Mention[] }, never];
  "codeAction/resolve": [lsp.CodeAction, lsp.CodeAction, never];
  "workspace/executeCommand": [lsp.ExecuteCommandParams, unknown, never];
}

export const statusChanged = new lsp.NotificationType<Status>("foretype/statusChanged");
export const cursorRests = new lsp.NotificationType<lsp.TextDocumentPositionParams>("foretype/cursor");
export const dismissSuggestion = new lsp.NotificationType<object>("foretype/dismissSuggestion");
export const rejectNextEdit = new lsp.NotificationType<{ id: string }>("foretype/rejectNextEdit");
