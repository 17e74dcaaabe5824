// Notifications, whose text is never a link and whose buttons are our own commands.
import * as vscode from "vscode";

import { errorKindOf } from "./protocol";
import { reasonOf, withoutLinks } from "./wording";

/** A button's title, and the command that it runs. */
export type Buttons = Record<string, string>;

export const showLog: Buttons = { "Show Log": "foretype.showLog" };

export function notify(level: "Information" | "Warning" | "Error", text: string, buttons: Buttons = {}): void {
  const show: (text: string, ...titles: string[]) => Thenable<string | undefined> =
    vscode.window[`show${level}Message`];
  const titles = Object.keys(buttons);
  // Without a button, VS Code shows only as much as fits on one line, and the hint comes last.
  if (titles.length === 0 && text.length > 45) titles.push("OK");
  void show(`foretype: ${withoutLinks(text)}`, ...titles).then((title) => {
    const command = title && buttons[title];
    if (command) void vscode.commands.executeCommand(command);
  });
}

export function notifyFailure(error: unknown): void {
  const needsChatModel = errorKindOf(error) === "needs_chat_model";
  notify("Error", reasonOf(error), needsChatModel ? { "Choose Chat Model…": "foretype.chooseChatModel" } : {});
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
