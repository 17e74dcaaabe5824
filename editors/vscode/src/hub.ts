// Runs `foretype models` and `foretype pull`, and reads what they print.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

/** A row of `foretype models --json`, as far as it is used. */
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

export interface PullStep {
  stage: string;
  done: number;
  total: number;
}

export interface PullOptions {
  /** Without a name, the model that the settings call for. */
  name: string | undefined;
  /** Whether a large download has been agreed to. */
  agreed: boolean;
  signal: AbortSignal;
  onStep: (step: PullStep) => void;
  /** Such as a wait for the hub's rate limit. */
  onNotice: (notice: string) => void;
}

/** The download is large enough that the user must agree first. The message gives its size. */
export class ConsentNeeded extends Error {}

/** Rejects with cause and hint. A pull that was aborted goes on from there the next time. */
export async function pull(binary: string, { name, agreed, signal, onStep, onNotice }: PullOptions): Promise<void> {
  const words = ["pull", "--json", ...(agreed ? ["--yes"] : []), ...(name ? ["--", name] : [])];
  const child = spawn(binary, words, { cwd: homedir(), signal, stdio: ["ignore", "pipe", "pipe"] });
  let complaint = "the download stopped; try again";
  createInterface({ input: child.stderr }).on("line", (line) => (complaint = line.replace(/^foretype: /, "")));
  createInterface({ input: child.stdout }).on("line", (line) => {
    if (!line.startsWith("{") || !line.endsWith("}")) return;
    const step = JSON.parse(line) as PullStep | { notice: string } | { path: string };
    if ("stage" in step) onStep(step);
    if ("notice" in step) onNotice(step.notice);
  });
  const [code] = (await once(child, "close")) as [number | null];
  if (code === 0) return;
  if (!agreed && complaint.includes("pull --yes")) throw new ConsentNeeded(complaint.replace(/, which needs.*/, ""));
  throw new Error(complaint);
}
