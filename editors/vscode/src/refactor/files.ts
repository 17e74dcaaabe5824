// Sorts a refactor's result by file.
import type { TextEdit, WorkspaceEdit } from "vscode-languageclient";

export interface FileEdits {
  uri: string;
  /** Null if the edits are against the file on disk, or against a new file's empty text. */
  version: number | null;
  isNew: boolean;
  edits: TextEdit[];
}

/** Keeps the result's order. Throws if there is any part that a preview cannot show. */
export function editsByFile({ documentChanges = [] }: WorkspaceEdit): FileEdits[] {
  const files = new Map<string, FileEdits>();
  for (const change of documentChanges) {
    const uri = "edits" in change ? change.textDocument.uri : change.kind === "create" ? change.uri : undefined;
    if (uri === undefined || files.get(uri)?.edits.length) {
      throw new Error("this refactor has a change that cannot be previewed; update the extension");
    }
    const file = files.get(uri) ?? { uri, version: null, isNew: false, edits: [] };
    if ("edits" in change)
      files.set(uri, { ...file, version: change.textDocument.version, edits: change.edits as TextEdit[] });
    else files.set(uri, { ...file, isNew: true });
  }
  return [...files.values()].filter(({ isNew, edits }) => isNew || edits.length > 0);
}
