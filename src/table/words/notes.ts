import { lacksNotableOutput, NOTABLE_SHARE, noSpend, openOutputs } from "../../aggregator/spend.js";
import { distinct, groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { ClientDifference } from "../../model/advice-schema.js";
import { doubtsOfWarning } from "../../model/policy.js";
import type { Basis, Endings, Report, Session, Spend, UnloggedSpend } from "../../model/report-schema.js";
import type { Warning } from "../../model/verdict-schema.js";
import { type Document, note, notes, type ViewOptions } from "../document.js";
import {
  cost,
  count,
  FLOOR,
  lastPartOf,
  listed,
  modelName,
  percent,
  ROUGH,
  sentences,
  shortAgentId,
  shortList,
  shortPath,
  shortSessionId,
  usd,
  whole,
} from "../units.js";
import { doubtSentence } from "./findings.js";
import { hitSentences, isLimitKind, limitName } from "./limits.js";

interface Tallied {
  total: number;
  files: string;
  details: string;
  eachDetail: string[];
  group: readonly Warning[];
  /** Each file with its reason. */
  reasons: string;
}

const doubtWords = ({ group }: Tallied): string =>
  sentences(...distinct(group.flatMap(doubtsOfWarning).map(doubtSentence)));
const noSuch =
  (what: string) =>
  ({ eachDetail }: Tallied): string =>
    `Nothing in these logs has that ${what}. They have ${shortList(eachDetail, 20)}.`;

const WARNING_WORDS: Record<Warning["kind"], (tallied: Tallied) => string> = {
  "unreadable-lines": ({ total, files }) =>
    `Skipped ${count(total, "line")} that could not be read as JSON, in ${files}.`,
  "unreadable-file": ({ total, reasons }) =>
    `Could not read ${count(total, "transcript")}, so spend may be missing: ${reasons}.`,
  "unreadable-folder": ({ total, reasons }) =>
    `Could not list ${count(total, "folder")}, so spend may be missing: ${reasons}.`,
  "unreadable-saved": ({ total, reasons, group }) =>
    group.some(({ lowersTotal }) => lowersTotal)
      ? `Could not open ${count(total, "saved session")}, so spend may be missing: ${reasons}.`
      : `Did without ${count(total, "saved file")}, whose session is whole elsewhere: ${reasons}.`,
  "torn-record": ({ files }) =>
    `Passed over what could not be read of the plugin's record, in ${files}. No spend is missing for it.`,
  "no-such-type": noSuch("type"),
  "no-such-model": noSuch("model"),
  "no-such-branch": noSuch("branch"),
  "unfinished-run": ({ files }) =>
    `${files} ends while agents were still at work, so every figure is a floor. Run claude with CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1.`,
  "doubtful-type": doubtWords,
  "ignored-settings": ({ total, reasons }) =>
    `Claude Code drops ${count(total, "settings file")} for a comment, a stray comma or a value of the wrong type: ${reasons}.`,
  "doubtful-name": doubtWords,
  "estimated-prompts": ({ total, files }) =>
    `${ROUGH} marks a guess: of ${count(total, "request")}, in ${files}, only a proxy's opening line was logged. The prompt's counts are unknown too, so the cost may be too high or too low.`,
  "unreadable-meta": ({ total, reasons }) => `Did without ${count(total, "meta file")}: ${reasons}.`,
  "unreadable-config": ({ total, reasons }) => `Did without ${count(total, "config file")}: ${reasons}.`,
  "unreadable-policy": ({ total, reasons }) =>
    `Took no expectation, budget or price from ${count(total, "config file")}: ${reasons}.`,
  "unreadable-records": ({ total, reasons }) => `Judged without ${count(total, "launch record")}: ${reasons}.`,
  "unknown-lifetimes": ({ details }) =>
    `With no transcript, Claude Code ${details} does not say how long a cache write lasts. All are priced at five minutes, and one of an hour costs more.`,
  "no-usage": ({ total, files, details }) =>
    `subcost does not understand these logs${details && ` of Claude Code ${details}`}: token counts are missing or have moved in ${count(total, "place")}, in ${files}.`,
  "bad-counts": ({ total, files }) =>
    `Found token counts that are not plain whole numbers on ${count(total, "line")}, in ${files}. Those that cannot be read count as 0.`,
  "bad-timestamps": ({ total, files }) =>
    `Found no valid time on ${count(total, "line")}, in ${files}. A request with none is priced at today's rates.`,
  "missing-transcript": ({ total, details }) =>
    `Found no transcript for ${count(total, "launch", "launches")}${details && ` (${details})`}, so that spend is not counted.`,
  "only-echoed": ({ total, details }) =>
    `Found no transcript for ${count(total, "agent")} (${details}), and counted the replies that the parent's log repeats. Those that called no tool are not among them.`,
  "agents-in-main": ({ total }) =>
    `${count(total, "subagent")} ran in a build that logs them inside the main conversation, and count as part of it.`,
  "missing-origin": ({ total, details }) =>
    `Counted ${count(total, "request")} here that a branch copied from a session whose log is gone (${details}).`,
  "counted-elsewhere": ({ total, eachDetail }) =>
    `Not counted here: ${count(total, "agent")} that another session launched, and that went on in this one's folder, as after /clear. See \`subcost report ${eachDetail.map(shortSessionId).join(" ")}\`.`,
  "parent-loop": ({ details }) => `Some agents name each other as parent; the loop is cut at ${details}.`,
  "undated-requests": ({ total }) => `Left out ${count(total, "request")} with no time, which no period can hold.`,
  "unforwarded-replies": ({ total, files }) =>
    `${files} lacks replies of ${count(total, "subagent")}, so their cost is a floor, and their model may be the one asked for, not the one that answered. Run claude with --forward-subagent-text (forwardSubagentText in the SDK).`,
  "unprinted-workflow": ({ total }) =>
    `A stream never holds the replies of a workflow's agents: the spend of ${whole(total)} is unattributed, and the model shown is the one that Claude Code asked for. The session's transcripts have both.`,
  "no-result": ({ files }) =>
    `${files} ends without its result: the run was cut off or is still going, so every figure is a floor.`,
  "no-start": ({ files }) =>
    `${files} lacks the start of its run, so whole agents may be missing. Only its result counts what they spent, as unattributed.`,
  "only-result": ({ files }) =>
    `${files} holds only a result, which gives the totals by model and names no agents. --output-format stream-json --verbose names them.`,
  "resumed-run": ({ files }) =>
    `${files} resumes a session. What its result carries over from earlier runs is left out, and counts only with their own output or transcripts.`,
  "may-hold-earlier": ({ files }) =>
    `If ${files} resumes or forks a session, its unattributed spend includes the earlier runs: its result does not say what it carried over.`,
  "other-output": ({ total, files }) => `Passed over ${count(total, "line")} of other output in ${files}.`,
};

/** One note for each kind of warning. */
export function warningNotes(warnings: readonly Warning[], options: ViewOptions): Document {
  const isLog = (kind: Warning["kind"]): boolean =>
    !/^(ignored-settings|unreadable-(config|policy|records|folder|saved))$/.test(kind);
  // A log's name says which it is.
  const nameOf = ({ kind, file }: Warning): string =>
    isLog(kind) ? lastPartOf(file ?? "") : shortPath(file ?? "", options);
  const tallied = (group: readonly Warning[]): Tallied => ({
    total: sumBy(group, (warning) => warning.count),
    files: shortList(distinct(group.map(nameOf))),
    details: shortList(distinct(group.map((warning) => warning.detail))),
    group,
    eachDetail: distinct(group.map((warning) => warning.detail)),
    reasons: shortList(group.map((warning) => `${nameOf(warning)} (${warning.detail})`)),
  });
  return [...groupBy(warnings, ({ kind }) => kind)].map(([kind, group]) => note(WARNING_WORDS[kind](tallied(group))));
}

function unloggedText({ compactions, webSearches, retracted }: UnloggedSpend): string {
  return listed([
    ...(compactions > 0 ? [count(compactions, "compaction")] : []),
    ...(webSearches > 0 ? [count(webSearches, "web search", "web searches")] : []),
    ...(retracted > 0 ? [count(retracted, "declined attempt")] : []),
  ]);
}

export function vendorSentence({ estimatedModels: models }: Basis["prices"]): string | undefined {
  const source = "at the vendor's list price, from @pydantic/genai-prices. --prices <file> gives what you pay.";
  return models && `${ROUGH} marks an estimate: ${shortList(models)} ${source}`;
}

/** All that qualifies a value's figures. */
export interface Qualified extends Basis, Pick<Report, "missingOutput" | "unlogged"> {
  total?: Spend;
}

/** A doubt takes room by its size: one of over 1% gets a line, and a smaller one a few words in the last. */
export function closingNotes(value: Qualified, options: ViewOptions, place?: string, last?: string | false): Document {
  const { total = noSpend(), missingOutput, unlogged, unpricedModels, prices, warnings } = value;
  const lacking = `${whole(openOutputs(total))} of ${count(total.requests, "request")} lack their last count`;
  const missing = missingOutput?.costUsd ? `, by estimate ${usd(missingOutput.costUsd)} or more` : "";
  const isUnloggedNotable =
    unlogged && !(unlogged.estimatedUsd > 0 && unlogged.estimatedUsd <= NOTABLE_SHARE * total.costUsd);
  const lines = [
    lacksNotableOutput(total) && `${FLOOR} marks a floor: ${lacking}${missing}.`,
    total.settledOutputs > 0 &&
      `${FLOOR} marks a floor: a stream counts its agents' output only in the total, as unattributed.`,
    isUnloggedNotable &&
      `Not in the total: ${unlogged.estimatedUsd > 0 ? `an estimated ${usd(unlogged.estimatedUsd)} for ` : ""}${unloggedText(unlogged)}, which left no usage.`,
    unpricedModels.length > 0 &&
      `No price is known for ${shortList(unpricedModels)}: costs leave those tokens out. --prices <file> adds one.`,
    vendorSentence(prices),
  ];
  const whose = [prices.isCustom && "own", prices.isManaged && "organisation's"].filter(Boolean).join(" and your ");
  const lastLine = sentences(
    place,
    openOutputs(total) > 0 && !lacksNotableOutput(total) && `${lacking}.`,
    unlogged && !isUnloggedNotable && `${unloggedText(unlogged)} not counted.`,
    `${whose ? `Your ${whose} prices over ` : ""}API list prices${options.listsAll || options.isPage ? ` as of ${prices.asOf}` : ""}.`,
    last,
  );
  return [...notes(...lines), ...warningNotes(warnings, options), note(lastLine)];
}

const FAILURE_WORDS = new Map([
  ["authentication_failed", "access was denied"],
  ["oauth_org_not_allowed", "the organisation does not allow this sign-in"],
  ["account_on_hold", "the account is on hold"],
  ["verification_required", "the account needs verifying"],
  ["billing_error", "out of credit"],
  ["overloaded", "the API was overloaded"],
  ["invalid_request", "the request was invalid or too long"],
  ["model_not_found", "the model was not found"],
  ["server_error", "a server error"],
  ["max_output_tokens", "the reply grew too long"],
  ["cloud_credential_error", "the cloud credentials failed"],
  ["unknown", "an API error"],
]);

export function failureName(failure: string): string {
  if (isLimitKind(failure)) return limitName(failure);
  return FAILURE_WORDS.get(failure) ?? `${/^\d+$/.test(failure) ? "status" : "the error"} ${failure}`;
}

function failureList(failures: NonNullable<Endings["failures"]>): string {
  const each = sortBy(failures, ({ agentIds }) => [-agentIds.length]).map(({ failure, agentIds }) => {
    const ids = shortList(agentIds.map(shortAgentId), 2);
    return `${ids} (${failure === null ? "no error is logged" : failureName(failure)})`;
  });
  return each.join("; ");
}

/** Empty when every agent completed, and no limit was hit. */
export function endingsText(endings: Endings): string {
  const { failed, killed, running, limitHits, failures } = endings;
  const clause = ({ count: agents, total }: Endings["failed"], one: string, many = one, tail = ""): string | false =>
    agents > 0 && `${count(agents, "agent")} ${agents === 1 ? one : many}, having cost ${cost(total)}${tail}.`;
  return sentences(
    clause(failed, "failed", "failed", failures && `: ${failureList(failures)}`),
    clause(killed, "was killed", "were killed"),
    clause(running, "is still running", "are still running"),
    ...hitSentences(limitHits),
  );
}

const DIFFERENCE_WORDS: Record<ClientDifference["reasons"][number], string> = {
  "unlogged-calls": "it counts calls that no transcript holds, such as titles and summaries",
  "includes-origin": "it includes the session that this one branched from",
  placeholders: "it has the output counts that never reached the log",
  "missing-logs": "some logs are missing or unreadable",
  "unknown-model": "it prices an unknown model as Opus",
  "served-other": "it prices the model that it asked for, not the one that answered",
  "billing-rules": "it ignores batch rates, compaction and declined attempts",
  "custom-prices": "it does not know your own prices",
  "written-earlier": "it does not cover every request in the transcripts",
};

function clientSentence({ clientCostUsd, clientDifference }: Session): string | undefined {
  if (clientCostUsd === undefined) return undefined;
  const own = `Claude Code's own total is ${usd(clientCostUsd)}`;
  if (!clientDifference) return `${own}, within 1% of this one.`;
  const { usd: difference, reasons } = clientDifference;
  const why =
    reasons.map((reason) => DIFFERENCE_WORDS[reason]).join("; ") ||
    "the logs show no reason; that build's price table may differ";
  return `${own}, ${usd(Math.abs(difference))} ${difference > 0 ? "more" : "less"}: ${why}.`;
}

/** What `--all` and the page add about one session. */
export function sessionNotes(session: Session): Document {
  const { models, whatIf } = session;
  // On a subscription, a model's share of the tokens says more than its price.
  const shares = models.map((model) => `${modelName(model.id)} ${cost(model)} (${percent(model.tokenShare)})`);
  return notes(
    models.length > 1 && `By model, with its share of the tokens: ${shares.join(", ")}.`,
    clientSentence(session),
    !!whatIf?.hourExtraUsd &&
      `Keep the five-minute cache: one hour would have cost an estimated ${usd(whatIf.hourExtraUsd)} more.`,
  );
}
