// After the last hunk the focus returns to the file, where one Tab or Backspace too many would edit it.
import * as vscode from "vscode";

/** Keys that follow each other this closely are taken for one run. */
const runMs = 1000;

/** Once raised, it takes the next run of those two keys. Any other key or a click lowers it. */
export class KeyGuard implements vscode.Disposable {
  private timer: NodeJS.Timeout | undefined;
  private isRaised = false;
  private readonly listener = vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    if (kind === Keyboard || kind === Mouse) void this.set(false);
  });

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
  }

  raise(): Promise<void> {
    return this.set(true);
  }

  /** Runs in the place of a key. */
  take(): void {
    vscode.window.setStatusBarMessage("foretype: no change is left to decide", 3000);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.set(false), runMs);
  }

  private async set(isRaised: boolean): Promise<void> {
    clearTimeout(this.timer);
    if (this.isRaised === isRaised) return;
    this.isRaised = isRaised;
    await vscode.commands.executeCommand("setContext", "foretype.guardsKeys", isRaised);
  }
}
