// vscode-languageclient lets a close or an open overtake a change of the same moment, as when a file is closed unsaved.
import type { Middleware } from "vscode-languageclient";

interface SyncParams {
  textDocument: { uri: string; version: number };
}

/** Drops a change to a document that has been closed since, or opened anew with that change in it. */
export function withoutOvertakenChanges(): NonNullable<Middleware["sendNotification"]> {
  const openedAt = new Map<string, number>();
  return async (type, send, params) => {
    const method = typeof type === "string" ? type : type.method;
    if (method.startsWith("textDocument/did")) {
      const { uri, version } = (params as SyncParams).textDocument;
      if (method.endsWith("/didOpen")) openedAt.set(uri, version);
      if (method.endsWith("/didClose")) openedAt.delete(uri);
      if (method.endsWith("/didChange") && version <= (openedAt.get(uri) ?? Infinity)) return;
    }
    await send(type, params);
  };
}
