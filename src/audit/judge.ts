import { basename } from "node:path";
import { type PriceList, priceList } from "../aggregator/prices.js";
import { vendorTariffOf } from "../aggregator/vendor-prices.js";
import { distinct, flatMap, isPresent, memoize, sumBy } from "../base/lists.js";
import { guardActionsIn, launchEvidenceIn } from "../inputs/records/launches.js";
import { type SavedNotes, savedEvidenceOf } from "../inputs/saved/read.js";
import { newestBuild } from "../model/builds.js";
import type { Evidence, ManagedPrices } from "../model/evidence-schema.js";
import { doubtWarning, typeSlipsIn } from "../model/policy.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import type { Warning } from "../model/verdict-schema.js";
import type { SessionPart } from "../reader/facts.js";
import { type ClaudeConfig, configFolderOf, type SessionPlace } from "../verdict/config/claude-config.js";
import { AgentJudge, judgeAfterMove } from "../verdict/judge.js";
import { judgeSession } from "../verdict/session.js";
import type { PricedSession } from "./digest/make.js";
import { givenFolder, type LoadOptions } from "./options.js";
import type { SessionPolicy } from "./policies.js";
import type { SetUp } from "./set-up.js";

export const USUAL_KEPT_DAYS = 30;

/** What a session was made from. */
export interface Stored {
  part: SessionPart;
  savings: SavedNotes[];
}

export interface JoinedSession {
  log: SessionLog;
  stored: Stored;
}

/** A session with its verdicts, and still with all its requests. */
export interface JudgedSession extends PricedSession {
  stored: Stored;
  policy: SessionPolicy;
  modelPricing?: ManagedPrices;
}

/** Judges a session by the best evidence that there is of it. */
export class SessionJudge {
  readonly #setUp: SetUp;
  readonly #project: string | undefined;
  readonly #configFolder: string | undefined;
  readonly #pricesOf = memoize((sources: string): PriceList => {
    const { own, modelPricing } = JSON.parse(sources);
    return priceList(own, modelPricing, vendorTariffOf);
  });
  readonly #judgeWith: (config: ClaudeConfig) => AgentJudge;

  constructor({ project, configDir, trustConfig }: LoadOptions, setUp: SetUp) {
    this.#setUp = setUp;
    this.#project = givenFolder(project, "project");
    this.#configFolder = givenFolder(configDir, "config folder");
    this.#judgeWith = memoize((config) => new AgentJudge({ ...config, trust: trustConfig ? "trusted" : "dated" }));
  }

  /** Today's config by working folder and build. This machine's says nothing about someone else's session. */
  #configsOf(log: SessionLog): (cwd: string | undefined, version: string | undefined) => ClaudeConfig {
    const skills = distinct(log.agents.map(({ launch }) => (launch.modelIsKnown ? undefined : launch.skill)));
    const placeIn = (cwd: string | undefined): SessionPlace =>
      log.saved?.isForeign
        ? { workingFolder: this.#project, configFolder: this.#configFolder }
        : {
            workingFolder: this.#project ?? cwd,
            configFolder: this.#configFolder ?? configFolderOf(log.folder),
            addedFolders: log.addedFolders,
          };
    const byFolder = memoize((cwd: string | undefined) =>
      memoize((version: string | undefined) => this.#setUp.configAt({ ...placeIn(cwd), version, skills })),
    );
    return (cwd, version) => byFolder(cwd)(version);
  }

  judge({ log, stored }: JoinedSession): JudgedSession {
    const { savings } = stored;
    const isForeign = log.saved?.isForeign;
    const setUpWarnings: Warning[] = [];
    const records = this.#setUp.recordsOf(log.id, setUpWarnings);
    const policy = this.#setUp.rulesOf({ cwd: log.cwd, isForeign });
    const atLaunch = launchEvidenceIn(records);
    const judgeOfKept = memoize((evidence: Evidence) => new AgentJudge(evidence));
    const configAt = this.#configsOf(log);
    const judgeOfToday = (cwd: string | undefined, version: string | undefined): AgentJudge =>
      this.#judgeWith(configAt(cwd, version));
    const followsMoves = !isForeign && !this.#project;
    function* judgesOf(agent: AgentLog): Generator<AgentJudge> {
      const { id, type, version, cwd } = agent;
      const orMoved = (before: AgentJudge): AgentJudge =>
        cwd && followsMoves ? judgeAfterMove(agent, log.cwd, { here: judgeOfToday(cwd, version), before }) : before;
      const launch = atLaunch.get(id);
      const evidence = launch?.type === type ? launch.evidence : savedEvidenceOf(id, savings);
      // A hook records the config of the folder that the session began in.
      if (evidence) yield evidence === launch?.evidence ? orMoved(judgeOfKept(evidence)) : judgeOfKept(evidence);
      if (evidence?.trust !== "launch") yield orMoved(judgeOfToday(log.cwd, version));
    }

    const config = configAt(log.cwd, newestBuild(log.agents.map((agent) => agent.requests.at(-1)?.version)));
    // Of someone else's settings, only what was saved is known.
    const theirs = isForeign ? log.agents.map(({ id }) => savedEvidenceOf(id, savings)).findLast(isPresent) : undefined;
    const settings = (theirs ? judgeOfKept(theirs) : this.#judgeWith(config)).withShell;
    const savedActions = flatMap(savings, ({ guardActions }) => guardActions);
    const context = {
      log,
      config,
      settings,
      guardActions: guardActionsIn(records, [...(log.guardActions ?? []), ...savedActions]),
    };
    const expectations = policy.policies.map(({ expectations }) => expectations);
    const record = judgeSession(context, judgesOf, expectations);
    for (const { file, expectations } of policy.policies) {
      const slips = expectations.size > 0 ? typeSlipsIn([...expectations.keys()], record.knownTypes()) : [];
      setUpWarnings.push(...slips.map((slip) => doubtWarning(slip, file)));
    }
    if (record.runs.some((run) => run.judged)) setUpWarnings.push(...config.warnings);

    const keptDays = settings.setting("cleanupPeriodDays") ?? USUAL_KEPT_DAYS;
    const modelPricing = isForeign
      ? savings.find((saving) => saving.modelPricing)?.modelPricing
      : this.#judgeWith(config).believed.setting("modelPricing");
    return Object.assign(record, {
      modelPricing,
      stored,
      policy,
      prices: this.#pricesOf(JSON.stringify({ own: policy.prices, modelPricing })),
      setUpWarnings,
      project: log.cwd ? this.#setUp.projectOf(log.cwd) : basename(log.folder),
      unsavedKeptDays: config.isOwn && !isSaved(stored) ? keptDays : undefined,
    });
  }
}

function isSaved({ part: { transcripts }, savings }: Stored): boolean {
  const requests = sumBy(transcripts, ({ facts }) => facts.requests.length);
  return (
    transcripts.every((each) => each.isSaved || each.facts.isPrinted) ||
    savings.some((saving) => saving.requests >= requests)
  );
}
