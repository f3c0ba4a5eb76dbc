import { environmentOf, ownFoldersOf } from "../base/environment.js";
import { reasonOf } from "../base/errors.js";
import { entriesOf, statOf } from "../base/files.js";
import { projectOf } from "../base/git.js";
import { fileNameFor, fingerprint } from "../base/ids.js";
import { lazily, memoize } from "../base/lists.js";
import { LaunchLog, type LaunchRecord, launchFolderOf } from "../inputs/records/launches.js";
import type { Warning } from "../model/verdict-schema.js";
import { warning } from "../model/warning.js";
import type { ClaudeConfig, ConfigLoader, DefinitionReader, SessionPlace } from "../verdict/config/claude-config.js";
import { configLoader } from "../verdict/config/claude-config.js";
import { stampOf } from "./cache/store.js";
import type { LoadOptions } from "./options.js";
import { ProjectPolicies, type SessionPolicy } from "./policies.js";

type Topic = "config" | "expect" | "project" | "records";

/** A question, with the stamp of its answer. That is null when nothing can vouch for it. */
export type Dependency = [topic: Topic, subject: string, stamp: number | null];

const stampOfValue = (value: unknown): number =>
  fingerprint(JSON.stringify(value ?? null, (_, field) => (field instanceof Map ? [...field] : field)));

/**
 * All that a session is judged by beside its own sources. It notes what it is asked,
 * so that a digest is believed only for as long as the same questions get the same answers.
 */
export class SetUp {
  readonly rules: ProjectPolicies;
  readonly #dataFolder: string;
  readonly #loadConfig: ConfigLoader;
  #asked = new Map<string, [Topic, string]>();
  readonly #recordFiles = lazily(() => new Set(entriesOf(launchFolderOf(this.#dataFolder)).map(({ name }) => name)));
  readonly #stampOfConfig = memoize(stampOfValue);
  readonly #stampOf: Record<Topic, (subject: string) => number | null> = {
    config: memoize((place) => this.#stampOfConfig(this.#loadConfig(JSON.parse(place)))),
    expect: memoize((cwd) => {
      const { policies, prices } = this.rules.of({ cwd });
      return stampOfValue([policies, prices]);
    }),
    project: memoize((cwd) => stampOfValue(projectOf(cwd))),
    records: (sessionId) => {
      const hasFile = this.#recordFiles().size > 0 && this.#recordFiles().has(`${fileNameFor(sessionId)}.jsonl`);
      const stats = hasFile && statOf(new LaunchLog(this.#dataFolder, sessionId).path);
      return stats ? stampOf([stats]) : 0;
    },
  };

  constructor(options: LoadOptions, readDefinitions: DefinitionReader) {
    const environment = environmentOf(options.env);
    this.rules = new ProjectPolicies(options);
    this.#dataFolder = ownFoldersOf(environment).data;
    this.#loadConfig = configLoader(environment, readDefinitions);
  }

  #note(topic: Topic, subject: string): void {
    this.#asked.set(topic + subject, [topic, subject]);
  }

  configAt(place: SessionPlace): ClaudeConfig {
    this.#note("config", JSON.stringify(place));
    return this.#loadConfig(place);
  }

  rulesOf(session: { cwd?: string; isForeign?: boolean }): SessionPolicy {
    this.#note("expect", (!session.isForeign && session.cwd) || "");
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
    const asked = [...this.#asked.values()];
    this.#asked = new Map();
    return asked.map(([topic, subject]) => [topic, subject, this.#stampOf[topic](subject)]);
  }

  stillHolds(dependencies: readonly Dependency[]): boolean {
    return dependencies.every(([topic, subject, stamp]) => stamp !== null && this.#stampOf[topic](subject) === stamp);
  }
}
