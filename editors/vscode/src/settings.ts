// Turns VS Code's settings into the server's. Only those that were set are sent, so that config.toml keeps its say.
import manifest from "../package.json";

export interface Inspected {
  globalValue?: unknown;
  workspaceValue?: unknown;
}

/** By the server's dotted names. A null takes back what was sent before. */
export type ServerSettings = Record<string, unknown>;

const ownKeys = ["enabled", "path"];
/** A workspace may turn these off, but not back on. */
const narrowedSwitches = ["context.libraries", "nextEdit.enabled"];

/** The keys under `foretype.` that belong to the server. */
export const serverKeys = manifest.contributes.configuration
  .flatMap((group) => Object.keys(group.properties))
  .map((key) => key.slice("foretype.".length))
  .filter((key) => !ownKeys.includes(key));

export function serverName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function valueInForce(key: string, { globalValue, workspaceValue }: Inspected): unknown {
  if (narrowedSwitches.includes(key) && workspaceValue !== false) return globalValue;
  if (!Array.isArray(workspaceValue)) return workspaceValue ?? globalValue;
  // Every list says what to leave out, and a workspace may only lengthen it.
  const added = workspaceValue.filter((entry) => typeof entry === "string" && !entry.trimStart().startsWith("!"));
  return (Array.isArray(globalValue) ? globalValue : []).concat(added);
}

export function serverSettings(inspect: (key: string) => Inspected | undefined): ServerSettings {
  const entries = serverKeys.map((key) => [serverName(key), valueInForce(key, inspect(key) ?? {})] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && value !== null && value !== ""));
}

export function changedSettings(before: ServerSettings, after: ServerSettings): ServerSettings {
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, after[key] ?? null]));
}
