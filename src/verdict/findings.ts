import { costOf, modelFor, onModel } from "../aggregator/charge.js";
import type { PriceList } from "../aggregator/prices.js";
import { distinct, groupBy, sumBy } from "../base/lists.js";
import { replacementsFor } from "../model/expectation.js";
import { INHERIT, isOpaque, meets } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import type { Finding, Fit } from "../model/verdict-schema.js";
import { isWrong, isWrongCheck } from "../model/verdicts.js";
import { effortLevelsOf } from "./judge-effort.js";
import { judgedRequests } from "./judge-model.js";
import { GUARD, type Judgement, viewOfRung } from "./ladder.js";
import { isWrongModel, type JudgedAgent } from "./session.js";

/** A finding about one run, with each request's part in its extra cost. */
export interface PricedFinding {
  finding: Finding;
  extraUsdOf(request: Request): number;
  /** The wrong requests, as they would have been on the right model. */
  fixed?: ReadonlyMap<Request, Request>;
}

/** What was named and did not apply: model, effort, and the user's own expectations. */
export function findingsOfAgent(run: JudgedAgent, prices: PriceList): PricedFinding[] {
  const ofModel = run.judged && isWrongModel(run) ? [modelFinding(run, run.judged.model, prices)] : [];
  const ofPolicy = run.policy?.isSure ? policyFindings(run, prices) : [];
  // The same requests are not priced twice.
  const isPriced = ofModel.some(({ finding }) => (finding.extraCost?.usd ?? 0) > 0);
  return [
    ...ofModel,
    ...(run.judged && isWrong(run.judged.effort.check.verdict) ? [effortFinding(run, run.judged.effort)] : []),
    ...skillFindings(run, prices),
    ...ofPolicy.map((each) =>
      isPriced ? { finding: { ...each.finding, extraCost: null }, extraUsdOf: () => 0 } : each,
    ),
  ];
}

export function fitOf(run: JudgedAgent): Fit | undefined {
  if (!run.judged) return undefined;
  const { check, named } = run.judged.model;
  const { launch } = run.log;
  const policy = run.policy?.isSure ? run.policy.check : undefined;
  if (policy && !policy.met) return { state: "wrong", expected: policy.expected };
  if (isWrongCheck(check)) return { state: "wrong", expected: named?.value ?? check.expected };
  const expected = policy?.expected ?? check.expected;
  if (run.judged.model.ladder.winner.key === GUARD || launch.movedTo) return { state: "corrected", expected };
  if (check.verdict === "match") return { state: "named", expected };
  if (policy) return { state: "expected", expected };
  if (check.verdict === "default") return { state: "unnamed", expected: null };
  return { state: "unknown", expected: null, cause: check.cause ?? undefined };
}

/** What the evidence points to and does not settle. Each is `unknown`, and says what it would be if that held. */
export function suspicionsOfAgent(run: JudgedAgent, prices: PriceList): Finding[] {
  const ofLadders = (["model", "effort"] as const).flatMap((subject): Finding[] => {
    const judged = run.judged?.[subject];
    const ran = subject === "model" ? distinct(run.log.requests.map(({ model }) => model)) : effortLevelsOf(run.log);
    return judged?.suspected ? [{ ...findingFrom(subject, run, judged), ran, suspected: judged.suspected }] : [];
  });
  const ofPolicy = (run.policy?.isSure ? [] : policyFindings(run, prices)).map(
    ({ finding }): Finding => ({
      ...finding,
      verdict: "unknown",
      extraCost: null,
      suspected: { verdict: "mismatch", cause: null },
    }),
  );
  return [...ofLadders, ...ofPolicy];
}

/** A model verdict of `default` or `unknown`, which calls nothing wrong, in the shape of a finding. */
export function entryOfAgent(run: JudgedAgent): Finding | undefined {
  const verdict = run.judged?.model.check.verdict;
  if (!run.judged || (verdict !== "default" && verdict !== "unknown")) return undefined;
  const ran = distinct(run.log.requests.map((request) => request.model));
  const entry = { ...findingFrom("model", run, run.judged.model), ran };
  // These causes are the same story whatever the agent was.
  const isGeneric = entry.cause === "no-call" || entry.cause === "no-requests" || entry.cause === "no-parent";
  return isGeneric ? { ...entry, type: null, named: null, ran: [] } : entry;
}

function findingFrom(subject: Finding["subject"], { log }: JudgedAgent, { check, named, culprit }: Judgement): Finding {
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

function modelFinding(run: JudgedAgent, judged: Judgement, prices: PriceList): PricedFinding {
  const { targets = [], value } = judged.named ?? {};
  const remaps = run.judged?.remaps;
  const requests = judgedRequests(run.log);
  const wrongRequests = requests.filter(({ model }) => !targets.some((name) => meets(model, name, remaps)));
  const finding = {
    ...findingFrom("model", run, judged),
    meant: value === INHERIT ? (targets[0] ?? null) : null,
    ran: distinct(requests.map((request) => request.model)),
  };
  return withExtraCost(finding, { run, wrongRequests, name: targets[0] }, prices);
}

function effortFinding(run: JudgedAgent, judged: Judgement): PricedFinding {
  return { finding: { ...findingFrom("effort", run, judged), ran: effortLevelsOf(run.log) }, extraUsdOf: () => 0 };
}

/** An inline skill names a model for the rest of its turn. Where the guard moves an agent, the guard has the say. */
function skillFindings(run: JudgedAgent, prices: PriceList): PricedFinding[] {
  const { id, role, type, requests, launch } = run.log;
  const isUnapplied = ({ unappliedModel: name = INHERIT, model }: Request): boolean =>
    name !== INHERIT && !isOpaque(model) && !isOpaque(name) && !meets(model, name, run.session.settings.remaps);
  const unapplied = launch.movedTo ? [] : requests.filter(isUnapplied);
  const bySkill = groupBy(unapplied, (each) => `${each.skill} ${each.unappliedModel}`);
  return Array.from(bySkill.values(), (wrongRequests) => {
    const [{ skill, unappliedModel: name }] = wrongRequests;
    const finding: Finding = {
      subject: "skill",
      // A subagent's requests name only the skill that it was launched under.
      skill: role === "main" ? skill : undefined,
      verdict: "mismatch",
      cause: "inline-skill",
      type: role === "main" ? role : type,
      agentIds: [id],
      named: { source: "call", value: name ?? null, key: "skill", location: null },
      culprit: null,
      meant: null,
      ran: distinct(wrongRequests.map(({ model }) => model)),
      extraCost: null,
    };
    return { ...withExtraCost(finding, { run, wrongRequests, name }, prices), fixed: undefined };
  });
}

function policyFindings(run: JudgedAgent, prices: PriceList): PricedFinding[] {
  if (!run.policy || run.policy.check.met) return [];
  const { check, expected, wrongRequests, launchedOn, writtenAs } = run.policy;
  const { launch, version } = run.log;
  const meant = expected[0] === INHERIT ? launch.parentModels[0] : undefined;
  const around = { parentModels: launch.parentModels, remaps: run.judged?.remaps, version };
  const [replacement] = replacementsFor(wrongRequests[0]?.model ?? "", expected, around);
  const finding: Finding = {
    subject: "policy",
    verdict: "mismatch",
    cause: launchedOn ? "no-requests" : run.log.type === null && !run.policy.isSure ? "no-call" : null,
    type: run.log.type,
    writtenAs,
    inWorkflow: run.log.launch.via === "workflow" || undefined,
    agentIds: [run.log.id],
    named: { source: "call", value: check.expected, key: "expect", location: null },
    culprit: run.judged?.model.ladder.winner ? viewOfRung(run.judged.model.ladder.winner) : null,
    meant: meant ?? null,
    ran: distinct([launchedOn, ...run.log.requests.map((request) => request.model)]),
    extraCost: null,
  };
  return [withExtraCost(finding, { run, wrongRequests, name: replacement?.name }, prices)];
}

interface WrongRequests {
  run: JudgedAgent;
  wrongRequests: Request[];
  /** What they should have run on. */
  name: string | undefined;
}

function withExtraCost(
  finding: Finding,
  { run, wrongRequests, name }: WrongRequests,
  prices: PriceList,
): PricedFinding {
  const comparedWith = name && modelFor(name, run.log.version, run.session.models, run.judged?.remaps);
  const arePriced = wrongRequests.length > 0 && wrongRequests.every(({ model }) => prices.tariffOf(model));
  if (!comparedWith || !arePriced || !prices.tariffOf(comparedWith)) return { finding, extraUsdOf: () => 0 };
  const fixed = new Map(wrongRequests.map((request) => [request, onModel(request, comparedWith)]));
  const extras = new Map([...fixed].map(([ran, right]) => [ran, costOf(ran, prices) - costOf(right, prices)]));
  const usd = sumBy(extras.values(), Number);
  return {
    finding: { ...finding, extraCost: { usd, comparedWith } },
    extraUsdOf: (request) => extras.get(request) ?? 0,
    fixed: usd > 0 ? fixed : undefined,
  };
}
