// Runs `foretype models` and `foretype use`, and reads what they print.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { promisify } from "node:util";

export type ModelSetting = "model" | "chat.model";

interface ModelRow {
  name: string;
  bytes: number;
  fit: "fits" | "fits, slow" | "too large";
  summary: string;
  /** The settings that it may be a value of. */
  suits: string[];
  /** Whose folder holds it, if it is here. */
  from?: string;
}

interface ModelList {
  here: ModelRow[];
  to_fetch: ModelRow[];
  default: string;
  in_use: { key: string; name: string | null; url: string | null }[];
  chat_offer: { name: string } | null;
}

export interface ListedModel extends ModelRow {
  isHere: boolean;
  isDefault: boolean;
  /** Whether refactors and questions need it, beside the base model that is set or is the default. */
  isChatOffer: boolean;
  usedAs: string[];
}

export function suits(model: ListedModel, setting: ModelSetting): boolean {
  return model.suits.includes(setting);
}

/** Throws the command's own cause and hint. */
async function run(binary: string, words: string[]): Promise<unknown> {
  try {
    return JSON.parse((await promisify(execFile)(binary, words, { cwd: homedir() })).stdout);
  } catch (error) {
    const message = /^foretype: (.*)\n$/m.exec((error as { stderr?: string }).stderr ?? "")?.[1];
    throw message ? new Error(message) : error;
  }
}

/**
 * Those that are here come first, then the default, and then the rest by how well they fit. `settings` are the editor's, by
 * the server's names.
 */
export async function listModels(binary: string, settings: Record<string, unknown> = {}): Promise<ListedModel[]> {
  const flags = Object.entries(settings).flatMap(([key, value]) =>
    key.endsWith("model") && typeof value === "string" ? [`--set=${key}=${value}`] : [],
  );
  const list = (await run(binary, ["models", "--json", ...flags])) as ModelList;
  const rank = ({ isHere, isDefault, fit }: ListedModel): number =>
    isHere ? 0 : isDefault ? 1 : 2 + ["fits", "fits, slow", "too large"].indexOf(fit);
  return [...list.here, ...list.to_fetch]
    .map((row) => ({
      ...row,
      isHere: list.here.includes(row),
      isDefault: row.name === list.default,
      isChatOffer: row.name === list.chat_offer?.name,
      usedAs: list.in_use.filter(({ name }) => name === row.name).map(({ key }) => key),
    }))
    .sort((a, b) => rank(a) - rank(b));
}

/** The server that config.toml gives this job to, if any. Its models have names of their own. */
export async function serverFor(binary: string, setting: ModelSetting): Promise<string | undefined> {
  const { in_use: inUse } = (await run(binary, ["models", "--json"])) as ModelList;
  return (inUse.find(({ key }) => key === setting) ?? inUse[0])?.url ?? undefined;
}

interface Outcome {
  message: string;
  /** A sentence for each editor or server that has another model from elsewhere. */
  overrides: string[];
}

/** Checks the model and puts it in config.toml. With a null, foretype chooses. */
export async function useModel(binary: string, setting: ModelSetting, name: string | null): Promise<Outcome> {
  const words = [...(setting === "chat.model" ? ["--chat"] : []), ...(name === null ? ["--auto"] : ["--", name])];
  return (await run(binary, ["use", "--json", ...words])) as Outcome;
}
