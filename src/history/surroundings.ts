import { reasonOf } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { fingerprint } from "../base/hash.js";
import { fileNameFor } from "../base/ids.js";
import { lazily, memoize } from "../base/lists.js";
import { projectOf } from "../base/project.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { ConfigLoader, DefinitionReader, SessionPlace } from "../config/claude-config.js";
import { configLoader } from "../config/claude-config.js";
import { environmentOf } from "../config/environment.js";
import type { Rules } from "../config/rules.js";
import type { ClaudeConfig } from "../config/types.js";
import { stampOf } from "../store/cache.js";
import { ownFoldersOf } from "../store/folders.js";
import type { LaunchRecord } from "../store/launch-records.js";
import { LaunchLog, launchFolderOf } from "../store/launch-records.js";
import type { LoadOptions } from "./options.js";
import { ProjectRules } from "./project-rules.js";

type Question =
  | [about: "config", place: SessionPlace]
  | [about: "expect", session: { cwd?: string; isForeign?: boolean }]
  | [about: "project", cwd: string]
  | [about: "records", sessionId: string];

/** A question as JSON, with the stamp of its answer. Null when nothing can vouch for that. */
export type Dependency = [question: string, stamp: number | null];

const stampOfValue = (value: unknown): number =>
  fingerprint(JSON.stringify(value ?? null, (_, field) => (field instanceof Map ? [...field] : field)));

/**
 * All that a session is judged by beside its own sources. It notes what it is asked,
 * so that a digest is believed only for as long as the same questions get the same answers.
 */
export class Surroundings {
  readonly rules: ProjectRules;
  readonly #dataFolder: string;
  readonly #loadConfig: ConfigLoader;
  readonly #asked = new Map<string, number | null>();
  readonly #recordFiles = lazily(() => new Set(entriesOf(launchFolderOf(this.#dataFolder)).map(({ name }) => name)));
  readonly #stampOfConfig = memoize(stampOfValue);
  readonly #stampOf = memoize((json: string): number | null => {
    const [about, subject] = JSON.parse(json) as Question;
    if (about === "config") return this.#stampOfConfig(this.#loadConfig(subject));
    if (about === "expect") return stampOfValue(this.rules.of(subject).expect);
    if (about === "project") return stampOfValue(projectOf(subject));
    const path =
      this.#recordFiles().has(`${fileNameFor(subject)}.jsonl`) && new LaunchLog(this.#dataFolder, subject).path;
    const stats = path && statOf(path);
    return stats ? stampOf(stats) : 0;
  });
  /** Off for a caller that keeps no digest, and so has no use for stamps. */
  readonly #takesNotes: boolean;

  constructor(options: LoadOptions, readDefinitions: DefinitionReader, takesNotes = false) {
    const environment = environmentOf(options.env);
    this.rules = new ProjectRules(options);
    this.#dataFolder = ownFoldersOf(environment).data;
    this.#loadConfig = configLoader(environment, readDefinitions);
    this.#takesNotes = takesNotes;
  }

  #note(...question: Question): void {
    if (!this.#takesNotes) return;
    const json = JSON.stringify(question);
    this.#asked.set(json, this.#stampOf(json));
  }

  configAt(place: SessionPlace): ClaudeConfig {
    this.#note("config", place);
    return this.#loadConfig(place);
  }

  rulesOf(session: { cwd?: string; isForeign?: boolean }): Rules {
    this.#note("expect", session);
    return this.rules.of(session);
  }

  projectOf(cwd: string): string {
    this.#note("project", cwd);
    return projectOf(cwd);
  }

  recordsOf(sessionId: string, warnings: Warning[]): LaunchRecord[] {
    this.#note("records", sessionId);
    const launches = new LaunchLog(this.#dataFolder, sessionId);
    try {
      return launches.read((lines) =>
        warnings.push(warning("unreadable-records", launches.path, "damaged, or from a newer subcost", lines)),
      );
    } catch (error) {
      warnings.push(warning("unreadable-records", launches.path, reasonOf(error)));
      return [];
    }
  }

  /** What it has been asked since the last call. */
  takeDependencies(): Dependency[] {
    const dependencies = [...this.#asked];
    this.#asked.clear();
    return dependencies;
  }

  stillHolds(dependencies: readonly Dependency[]): boolean {
    return dependencies.every(([question, stamp]) => stamp !== null && this.#stampOf(question) === stamp);
  }
}
