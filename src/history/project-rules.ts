import { isAbsolute } from "node:path";
import { messageOf } from "../base/errors.js";
import { memoize } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { doubtWarnings } from "../config/doubts.js";
import type { Rules } from "../config/rules.js";
import { layOver } from "../config/rules.js";
import { readUserConfig, userConfigPathOf } from "../config/user-config.js";
import type { LoadOptions } from "./options.js";

/** Finds the rules that hold for a session, by the folder that it ran in. */
export class ProjectRules {
  /** About the rules that have been asked for. */
  readonly warnings: Warning[] = [];
  readonly #options: LoadOptions;
  readonly #pathFor = memoize((cwd: string | undefined) =>
    this.#options.overProjectRules && cwd && isAbsolute(cwd) ? userConfigPathOf(cwd) : undefined,
  );
  readonly #rulesAt = memoize((path: string | undefined): Rules => {
    try {
      const rules = this.#read(path);
      this.warnings.push(...doubtWarnings(rules, path));
      return rules;
    } catch (error) {
      // One project's slip must not stop the sum of all the others.
      this.warnings.push(warning("unreadable-policy", path ?? null, messageOf(error).split("\n").at(-1)?.trim()));
      return this.#options;
    }
  });

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  #read(path: string | undefined): Rules {
    return path ? layOver(readUserConfig(path), this.#options.overProjectRules ?? {}) : this.#options;
  }

  /** Someone else's session is held against the rules that were given. */
  of({ cwd, isForeign }: { cwd?: string; isForeign?: boolean }): Rules {
    return this.#rulesAt(this.#pathFor(isForeign ? undefined : cwd));
  }

  /** One total has one price list, so a project's prices apply only when all the sessions share its config. */
  pricesFor(workingFolders: readonly string[]): Rules["prices"] {
    const [only, ...others] = new Set(workingFolders.map(this.#pathFor));
    return this.#read(others.length === 0 ? only : undefined).prices;
  }
}
