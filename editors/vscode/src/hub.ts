// Runs `foretype models`, and reads what it prints.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";

interface ModelRow {
  name: string;
  bytes: number;
  fit: "fits" | "fits, slow" | "too large";
  summary: string;
  /** Whose folder holds it, if it is here. */
  from?: string;
}

export interface ListedModel extends ModelRow {
  isHere: boolean;
  isDefault: boolean;
}

/** Those that are here come first, then the default, and those that are too large last. */
export async function listModels(binary: string): Promise<ListedModel[]> {
  const { stdout } = await promisify(execFile)(binary, ["models", "--json"], { cwd: homedir() });
  const list = JSON.parse(stdout) as { here: ModelRow[]; to_fetch: ModelRow[]; default: string };
  const rank = ({ isHere, isDefault, fit }: ListedModel): number =>
    isHere ? 0 : isDefault ? 1 : fit === "too large" ? 3 : 2;
  return [...list.here, ...list.to_fetch]
    .map((row) => ({ ...row, isHere: list.here.includes(row), isDefault: row.name === list.default }))
    .sort((a, b) => rank(a) - rank(b));
}
