// Finds the foretype program: the `foretype.path` setting, then the copy in the extension, then PATH.
import { accessSync, constants, statSync } from "node:fs";
import * as path from "node:path";

export interface Places {
  setting: string;
  bundled: string;
  searchPath: string;
  home: string;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Throws cause and hint. Nothing is looked for by a relative path, which could lead into the workspace. */
export function findBinary({ setting, bundled, searchPath, home }: Places): string {
  const onPath = (name: string): string[] =>
    searchPath
      .split(path.delimiter)
      .filter((folder) => path.isAbsolute(folder))
      .map((folder) => path.join(folder, name));

  const wanted = setting.trim().replace(/^~(?=\/)/, () => home);
  if (wanted === "") {
    const found = [bundled, ...onPath("foretype")].find(isProgram);
    if (found !== undefined) return found;
    throw new Error("the foretype program is not on PATH; build it with scripts/quickstart, then locate it");
  }
  const isName = path.basename(wanted) === wanted;
  if (!isName && !path.isAbsolute(wanted)) {
    throw new Error(`foretype.path is the relative path ${wanted}; give the whole path`);
  }
  const found = (isName ? onPath(wanted) : [wanted]).find(isProgram);
  if (found !== undefined) return found;
  throw new Error(`there is no program at ${wanted}; locate it, or clear the setting foretype.path`);
}
