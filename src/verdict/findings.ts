import { distinct, entryOf, flatMap, sortBy, sumBy } from "../base/lists.js";
import { replacementsFor } from "../model/expectation.js";
import { INHERIT, meets } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import { costOf } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { modelFor, onModel } from "../spend/reprice.js";
import { effortLevelsOf } from "./judge-effort.js";
import { judgedRequests } from "./judge-model.js";
import type { Judgement } from "./judgement.js";
import { viewOfRung } from "./ladder.js";
import { isWrong, type Verdict } from "./names.js";
import type { Finding } from "./schema.js";
import type { Run } from "./session-record.js";
import { isWrongModel } from "./session-record.js";

/** What was named and did not apply: model, effort, and the user's own expectations. The dearest comes first. */
export function findingsOf(runs: readonly Run[], prices: PriceList): Finding[] {
  return mergeFindings(
    flatMap(runs, (run) => [
      ...(run.judged && isWrongModel(run) ? [modelFinding(run, run.judged.model, prices)] : []),
      ...(run.judged && isWrong(run.judged.effort.check.verdict) ? [effortFinding(run, run.judged.effort)] : []),
      ...policyFindings(run, prices),
    ]),
  );
}

/** The runs with a model verdict that calls nothing wrong, in the shape of findings. */
export function entriesFor(verdict: Verdict, runs: readonly Run[]): Finding[] {
  return mergeFindings(
    flatMap(runs, (run) => {
      if (run.judged?.model.check.verdict !== verdict) return [];
      const ran = distinct(run.log.requests.map((request) => request.model));
      const entry = { ...findingFrom("model", run, run.judged.model), ran };
      // These causes are the same story whatever the agent was.
      const isGeneric = entry.cause === "no-call" || entry.cause === "no-requests" || entry.cause === "no-parent";
      return [isGeneric ? { ...entry, type: null, named: null, ran: [] } : entry];
    }),
  );
}

function findingFrom(subject: Finding["subject"], { log }: Run, { check, named, culprit }: Judgement): Finding {
  return {
    subject,
    verdict: check.verdict,
    cause: check.cause,
    type: log.type,
    recordedAtLaunch: check.recordedAtLaunch,
    inWorkflow: log.launch.via === "workflow" || undefined,
    agentIds: [log.id],
    named: named ? viewOfRung(named) : null,
    culprit: culprit ? viewOfRung(culprit) : null,
    meant: null,
    ran: [],
    extraCost: null,
  };
}

function modelFinding(run: Run, judged: Judgement, prices: PriceList): Finding {
  const { targets = [], value } = judged.named ?? {};
  const remaps = run.judged?.remaps;
  const requests = judgedRequests(run.log);
  const wrongRequests = requests.filter(({ model }) => !targets.some((name) => meets(model, name, remaps)));
  return {
    ...findingFrom("model", run, judged),
    meant: value === INHERIT ? (targets[0] ?? null) : null,
    ran: distinct(requests.map((request) => request.model)),
    extraCost: extraCostOf(run, wrongRequests, targets[0], prices),
  };
}

function effortFinding(run: Run, judged: Judgement): Finding {
  return { ...findingFrom("effort", run, judged), ran: effortLevelsOf(run.log) };
}

function policyFindings(run: Run, prices: PriceList): Finding[] {
  if (!run.policy || run.policy.check.met) return [];
  const { check, expected, wrongRequests } = run.policy;
  const { launch, version } = run.log;
  const meant = expected[0] === INHERIT ? launch.parentModels[0] : undefined;
  const around = { parentModels: launch.parentModels, remaps: run.judged?.remaps, version };
  const [replacement] = replacementsFor(wrongRequests[0]?.model ?? "", expected, around);
  return [
    {
      subject: "policy",
      verdict: "mismatch",
      cause: null,
      type: run.log.type,
      inWorkflow: run.log.launch.via === "workflow" || undefined,
      agentIds: [run.log.id],
      named: { source: "call", value: check.expected, key: "expect", location: null },
      culprit: run.judged?.model.ladder.winner ? viewOfRung(run.judged.model.ladder.winner) : null,
      meant: meant ?? null,
      ran: distinct(run.log.requests.map((request) => request.model)),
      extraCost: extraCostOf(run, wrongRequests, replacement?.name, prices),
    },
  ];
}

function extraCostOf(
  run: Run,
  wrongRequests: Request[],
  name: string | undefined,
  prices: PriceList,
): Finding["extraCost"] {
  if (name === undefined) return null;
  const comparedWith = modelFor(name, run.log.version, run.session.models, run.judged?.remaps);
  if (![comparedWith, ...wrongRequests.map((request) => request.model)].every((model) => prices.priceOf(model)))
    return null;
  const usd = sumBy(
    wrongRequests,
    (request) => costOf(request, prices) - costOf(onModel(request, comparedWith, prices), prices),
  );
  return { usd, comparedWith };
}

/** Agents with the same finding share one entry. Which transcript holds a call makes no difference. */
export class FindingList {
  readonly #bySameness = new Map<string, Finding>();

  add(findings: readonly Finding[]): this {
    for (const finding of findings) {
      const { agentIds, extraCost, named, culprit, ...rest } = finding;
      const rungs = [named, culprit].map((rung) => (rung?.source === "call" ? [rung.value, rung.key] : rung));
      const sum = entryOf(this.#bySameness, JSON.stringify([rest, extraCost?.comparedWith, rungs]), () => ({
        ...finding,
        agentIds: [],
        extraCost: extraCost && { ...extraCost, usd: 0 },
      }));
      for (const id of agentIds) sum.agentIds.push(id);
      if (sum.extraCost) sum.extraCost.usd += extraCost?.usd ?? 0;
    }
    return this;
  }

  merged(): Finding[] {
    return sortBy([...this.#bySameness.values()], (finding) => [
      finding.subject === "model" ? 0 : 1,
      -(finding.extraCost?.usd ?? 0),
    ]);
  }
}

function mergeFindings(findings: readonly Finding[]): Finding[] {
  return findings.length > 0 ? new FindingList().add(findings).merged() : [];
}
