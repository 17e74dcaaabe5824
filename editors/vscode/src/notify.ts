// Notifications, whose text is never a link and whose buttons are our own commands.
import * as vscode from "vscode";

import { type ErrorKind, errorKindOf } from "./protocol";
import { reasonOf, withEditorHint, withoutLinks } from "./wording";

/** A button's title, and the command that it runs, with or without arguments. */
export type Buttons = Record<string, string | [command: string, ...values: unknown[]]>;

export const showLog: Buttons = { "Show Log": "foretype.showLog" };
export const chooseModel: Buttons = { "Choose Model…": "foretype.chooseModel" };

/** By their texts. VS Code shows a repeated message in the place of the first only if their buttons are the same. */
const openMessages = new Map<string, { buttons: Buttons }>();

export function notify(level: "Information" | "Warning" | "Error", text: string, given?: Buttons): void {
  const buttons = given ?? openMessages.get(text)?.buttons ?? {};
  const message = { buttons };
  openMessages.set(text, message);
  const show: (text: string, ...titles: string[]) => Thenable<string | undefined> =
    vscode.window[`show${level}Message`];
  const titles = Object.keys(buttons);
  // Without a button, VS Code shows only as much as fits on one line, and the hint comes last.
  if (titles.length === 0 && text.length > 45) titles.push("OK");
  void show(`foretype: ${withoutLinks(text)}`, ...titles).then((title) => {
    if (openMessages.get(text) === message) openMessages.delete(text);
    const action = title && buttons[title];
    if (typeof action === "object") void vscode.commands.executeCommand(...action);
    else if (action) void vscode.commands.executeCommand(action);
  });
}

function buttonsFor(message: string, kind: ErrorKind | null): Buttons | undefined {
  const chooseChatModel = { "Choose Chat Model…": "foretype.chooseChatModel" };
  if (kind === "needs_chat_model") return chooseChatModel;
  if (kind === "paused") return { Resume: "foretype.resume" };
  if (kind !== "no_model" && kind !== "model_not_fetched") return undefined;
  // Any setting that takes a model may have named it, and only the message says which model it is.
  const name = /`foretype pull ([^`]+)`/.exec(message)?.[1];
  const isForChat = name !== undefined && name === vscode.workspace.getConfiguration("foretype").get("chat.model");
  return { Download: ["foretype.download", name], ...(isForChat ? chooseChatModel : chooseModel) };
}

/** Shows one of the server's errors, with the buttons that its kind calls for. */
export function notifyError(message: string, kind: ErrorKind | null): void {
  notify("Error", withEditorHint(message, kind), buttonsFor(message, kind));
}

export function notifyFailure(error: unknown): void {
  notifyError(reasonOf(error), errorKindOf(error));
}

/** Asks in a dialog, since a notification would fade while the server waits. Gives the title that was chosen. */
export async function askUser(text: string, titles: string[]): Promise<string | undefined> {
  // VS Code adds a Cancel button of its own unless one is marked.
  const items = titles.map((title) => ({ title, isCloseAffordance: title === "Cancel" }));
  return (await vscode.window.showInformationMessage(withoutLinks(text), { modal: true }, ...items))?.title;
}

/** Runs a task under a notification with a Cancel button. */
export function withProgress<T>(
  title: string,
  task: (showShare: (share: number, message?: string) => void, cancelled: vscode.CancellationToken) => Promise<T>,
): Thenable<T> {
  const options = { location: vscode.ProgressLocation.Notification, title: withoutLinks(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, cancelled) => {
    let shown = 0;
    return task((share, message) => {
      progress.report({ increment: 100 * (share - shown), message: message && withoutLinks(message) });
      shown = share;
    }, cancelled);
  });
}
