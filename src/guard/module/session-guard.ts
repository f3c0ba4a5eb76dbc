import { lineOfKey } from "../../base/json.js";
import { doubtsIn, keyOfRule } from "../../model/policy.js";
import type { GuardAction } from "../../model/verdict-schema.js";
import { doubtSentence } from "../../table/words/findings.js";
import type { SettingsView } from "../../verdict/settings-view.js";
import { isEnforcing } from "../rules.js";
import { NO_READINGS, reasonForClaude, unpricedSentence, userSentence } from "../words.js";
import type { Host } from "./engine.js";
import { settingsOf } from "./folders.js";
import type { PolicyReader } from "./policy-file.js";
import { type Recorder, readingsIn } from "./recorder.js";
import type { Ruling, Scene } from "./rulings.js";

/** What is to become of a launch or a request. With neither field, it goes ahead. */
export interface Order {
  moveTo?: string;
  /** For Claude: why it does not go ahead. */
  refusal?: string;
}

export interface Guarded {
  /** The call for a launch, or the agent. */
  id: string;
  type: string;
  hasSpent: boolean;
}

const SETTINGS_LAST_MS = 2000;

const keyOf = ({ action, rule, subjectId }: GuardAction): string => `${action} ${rule} ${subjectId}`;

/** Each agent that is cut off is named. A fan-out whose launches all fare alike earns one message. */
function messageKeyOf(action: GuardAction): string {
  const { rule, type, limit, model } = action;
  return action.action === "ended"
    ? keyOf(action)
    : JSON.stringify([action.action, rule, limit, ...(rule === "expect" ? [type, model] : [])]);
}

/** Carries out rulings in one session: it records each, and tells the user once. */
export class SessionGuard {
  readonly recorder: Recorder;
  /** Where each type that Claude Code has offered is defined. */
  readonly sources: ReadonlyMap<string, string>;
  readonly #policies: PolicyReader;
  readonly #recorded: Set<string>;
  #settings: { readAt: number; view: Promise<SettingsView> } | undefined;

  constructor(recorder: Recorder, policies: PolicyReader, sources: ReadonlyMap<string, string>) {
    this.sources = sources;
    this.recorder = recorder;
    this.#policies = policies;
    this.#recorded = new Set(recorder.actions.map(keyOf));
    for (const action of recorder.actions) recorder.told.add(messageKeyOf(action));
  }

  async look(host: Host): Promise<Scene> {
    const { tally, team, folders } = this.recorder;
    const [file, settings, teamUsd] = await Promise.all([
      this.#policies.read(host),
      this.#settingsOf(host),
      team.ofOthers(host),
    ]);
    tally.usePrices(file.prices);
    if (file.policy.maxLimitPercent !== undefined) tally.addReadings(readingsIn(await host.session.usage()));
    const scene = { file, settings, tally, teamUsd, build: folders.build, now: Date.now() };
    for (const caveat of this.#caveatsOf(scene)) this.recorder.tell(host, caveat);
    return scene;
  }

  /** Reading them takes a dozen calls, and a fan-out asks many times a second. */
  #settingsOf(host: Host): Promise<SettingsView> {
    if (!this.#settings || Date.now() - this.#settings.readAt > SETTINGS_LAST_MS) {
      this.#settings = { readAt: Date.now(), view: settingsOf(host) };
    }
    return this.#settings.view;
  }

  /** Where the guard does less than the policy seems to say. */
  #caveatsOf({ file: { policy }, tally }: Scene): string[] {
    const hasBudget = policy.maxCost !== undefined || policy.maxAgentCost !== undefined;
    const lacksReadings = this.recorder.hasSeenReply && tally.readings.length === 0;
    return [
      ...doubtsIn(policy, [...this.sources.keys()]).map(doubtSentence),
      ...(hasBudget ? [...tally.unpricedModels].map(unpricedSentence) : []),
      ...(policy.maxLimitPercent !== undefined && lacksReadings ? [NO_READINGS] : []),
    ];
  }

  /** Decides at once, so that agents which run together are held one after the other. */
  orderFor(ruling: Ruling | undefined, subject: Guarded, scene: Scene): Order & { action?: GuardAction } {
    if (!ruling) return {};
    const { breach, moveTo, remedy } = ruling;
    const { policy, path, text } = scene.file;
    const stopped = subject.hasSpent ? "ended" : "refused";
    const action: GuardAction = {
      action: !isEnforcing(policy) ? "warned" : moveTo ? "corrected" : stopped,
      subjectId: subject.id,
      type: subject.type,
      ...breach,
      location: { file: path, line: lineOfKey({ text }, keyOfRule(breach.rule, subject.type, policy)) },
    };
    return { action, moveTo, refusal: action.action === stopped ? reasonForClaude({ action, remedy }) : undefined };
  }

  async report(host: Host, action: GuardAction | undefined): Promise<void> {
    if (!action || this.#recorded.has(keyOf(action))) return;
    this.#recorded.add(keyOf(action));
    this.recorder.tell(host, userSentence(action, this.recorder.folders), messageKeyOf(action));
    await this.recorder.record(host, { kind: "action", ...action });
  }
}
