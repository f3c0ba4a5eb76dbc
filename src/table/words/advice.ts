import { isAboutModel } from "../../advice/advise.js";
import { distinct, groupBy } from "../../base/lists.js";
import type { Advice, Fix, Withheld } from "../../model/advice-schema.js";
import { type Document, type Item, note, section, type ViewOptions } from "../document.js";
import {
  capitalised,
  count,
  located,
  modelName,
  percent,
  sentences,
  shortList,
  shortSessionId,
  tokens,
  usd,
  whole,
} from "../units.js";
import { partName } from "./breakdown.js";
import { savingInPoints } from "./limits.js";

const MOST_BRIEF = 2;
const MOST_SHOWN = 3;
const MOST_SESSIONS = 5;
/** What is left of 80 columns under a title. */
const NARROW_LINE = 76;
export const ONE_SESSION = "this session";

type Words = [title: string, evidence: string];
type Wording = { [Kind in Advice["kind"]]: (advice: Extract<Advice, { kind: Kind }>) => Words };

const ADVICE_WORDS: Wording = {
  model: ({ types, runs, ran, costUsd, suggested }) => [
    `run ${shortList(types, 2) || "subagents"} on ${suggested}`,
    `${count(runs, "run")} took the parent's ${someModels(ran)}, for ${usd(costUsd)}. That is price, not quality.`,
  ],
  "main-model": ({ ran, suggested, model }) => [
    `run the main conversation on ${suggested}`,
    `The same text on ${modelName(model)}, not ${someModels(ran)}. That is price, not quality.`,
  ],
  tools: ({ type, runs, given, used, tokens: weight, fix, sharedListUsd }) => [
    fix.action === "create" ? `use a leaner agent than ${type}` : `give ${type} only the tools it uses`,
    sentences(
      `${count(runs, "run")} used ${used.length || "none"} of ${count(given, "tool")}; the rest put ${tokens(weight)} tokens into every request.`,
      sharedListUsd !== undefined && `One list for all sessions saves about ${usd(sharedListUsd)}.`,
    ),
  ],
  "claude-md": ({ type, tokens: weight, share }) => [
    `start ${type} without CLAUDE.md`,
    `It is ${tokens(weight)} tokens, ${percent(share)} of the startup. Keep it if the agent needs its rules.`,
  ],
  "cache-lifetime": ({ type, runs, lifetime }) => [
    `${lifetime === "1h" ? "use a one-hour cache" : "go back to a five-minute cache"} for ${type ?? "subagents"}`,
    `${count(runs, "run")} ${lifetime === "1h" ? "lost more to expired caches than one-hour writes would cost" : "paid more for one-hour writes than they saved"}.`,
  ],
  "hand-back": ({ type, runs, tokens: size, costUsd, needsWriteTool }) => [
    `have ${type} answer briefly`,
    sentences(
      runs > 0 && `It gave ${count(runs, "answer")} of about ${tokens(size)} tokens.`,
      `Its long answers cost the parent ${usd(costUsd)} to carry.`,
      needsWriteTool && "Give it the Write tool too.",
    ),
  ],
  batch: ({ runs, startupUsd, workUsd }) => [
    "launch fewer, larger agents",
    `${count(runs, "agent")} cost more to start (${usd(startupUsd)}) than to work (${usd(workUsd)}).`,
  ],
  compact: ({ window, compactions, largestPrompt, options: [, wider] }) => [
    `compact at ${tokens(window)} tokens`,
    sentences(
      `Prompts reached ${tokens(largestPrompt)}.`,
      compactions > 0
        ? `It takes ${count(compactions, "compaction")}, and each loses detail.`
        : "It would have compacted before these requests.",
      wider && `At ${tokens(wider.window)}: ${usd(wider.savingUsd)}.`,
    ),
  ],
  breaks: ({ breaks, tokens: size, costUsd }) => [
    "use /compact or /clear before a long break",
    `Writing about ${tokens(size)} tokens again after ${count(breaks, "break")} cost ${usd(costUsd)}.`,
  ],
  "tool-results": ({ part, costUsd, calls, tokens: size }) => [
    `look at ${partName(part)}`,
    `${count(calls, "call")} of about ${tokens(size)} tokens; its results cost ${usd(costUsd)} to carry. Ask for less at a time.`,
  ],
  "cache-misses": ({ part, costUsd }) => [
    `avoid ${partName(part)}`,
    sentences(`They cost ${usd(costUsd)}.`, MISS_REMEDIES[part]),
  ],
  withheld: (advice) => ["no advice", WITHHELD_WORDS[advice.reason](advice)],
};

const MISS_REMEDIES: Record<string, string> = {
  "miss:tools-changed":
    "Connect MCP servers and plugins before the first prompt, and remove a server that keeps reconnecting.",
  "miss:system-changed":
    "Resume a session with the flags and the build that it began with, and change settings between sessions.",
  "miss:messages-changed": "Look for a hook, a plugin or a gateway that rewrites earlier messages.",
  "miss:model-change": "Choose the model and fast mode before the first prompt, or change them right after /compact.",
};

const WITHHELD_WORDS: Record<Withheld["reason"], (advice: Withheld) => string> = {
  "replay-off": ({ about, sessionCount }) =>
    `No advice on ${about === "compact" ? "compacting" : "the cache lifetime"} for ${count(sessionCount, "session")}: the replay misses the real cost.`,
  "costs-more": ({ stakeUsd }) =>
    `Expired caches cost subagents ${usd(stakeUsd)}, but a one-hour cache would cost more.`,
  "long-replies": ({ stakeUsd }) =>
    `Caches that expired during long replies cost ${usd(stakeUsd)}; those were no breaks.`,
};

const FIX_WORDS: Record<Fix["action"], (files: string) => string> = {
  create: (files) => `Create ${files}`,
  "add-field": (files) => `Add to the front matter of ${files}`,
  "add-setting": (files) => `Add to ${files}`,
  "add-variable": (files) => `Add under "env" in ${files}`,
  append: (files) => `Add at the end of ${files}`,
  replace: (files) => `Change ${files} to`,
  "edit-script": (names) => `Add to each agent() call in the script of ${names}`,
  none: () => "",
};

function someModels(ids: readonly string[]): string {
  return shortList(distinct(ids.map(modelName)).reverse(), 2);
}

function wordsOf(advice: Advice): Words {
  return (ADVICE_WORDS[advice.kind] as (advice: Advice) => Words)(advice);
}

export function isUpperBound(advice: Advice): boolean {
  return advice.kind === "tools"
    ? advice.sharedListUsd !== undefined
    : advice.kind === "batch" || advice.kind === "breaks";
}

function sessionsBehind({ sessions: [first], sessionCount }: Advice): string {
  const rest = sessionCount > 1 ? ` and ${whole(sessionCount - 1)} more` : "";
  return first ? ` (session ${shortSessionId(first.id)}${rest})` : "";
}

/** One line for each edit, with all the files that take it. A whole file is shown only where there is room. */
function editsOf({ places, kind }: Advice, options: ViewOptions): Pick<Item, "lines" | "code"> {
  const hasRoom = options.listsAll || options.isPage;
  const edits = [...groupBy(places, ({ action, text }) => `${action} ${text}`).values()].map((same) => {
    const names = same.map((fix) => fileOf(fix, options));
    const files = shortList(names, hasRoom ? same.length : MOST_SHOWN);
    return { ...same[0], where: FIX_WORDS[same[0].action](files) };
  });
  const [first] = edits;
  const created = edits.find(({ action }) => action === "create");
  // A setting that wrapped would not be fit to paste.
  const wouldWrap = edits.length === 1 && !created && `${first?.where}: ${first?.text}`.length > NARROW_LINE;
  const asCode = hasRoom || (wouldWrap && first?.action !== "append") ? (created ?? first) : undefined;
  const field = { model: /^model: .*/m, tools: /^tools: .*/m }[kind as string] ?? /^omitClaudeMd: .*/m;
  const lineOf = ({ action, where, text }: (typeof edits)[number]): string =>
    action === "create"
      ? `${where} with "${field.exec(text)?.[0]}"; --all prints it.`
      : `${where}: ${options.isPage ? `\`${text}\`` : text}`;
  const lines = edits.filter((edit) => edit !== asCode).map(lineOf);
  if (asCode) return { lines: [...lines, `${asCode.where}:`], code: asCode.text.split("\n") };
  const hidden = lines.length - MOST_SHOWN;
  return { lines: hidden > 1 ? [...lines.slice(0, MOST_SHOWN), `--all lists ${hidden} more edits.`] : lines };
}

function fileOf(fix: Fix, options: ViewOptions): string {
  return fix.isElsewhere ? `${located(fix, options)} where it ran` : located(fix, options);
}

function titleOf(advice: Advice): string {
  const inPoints = isAboutModel(advice) ? savingInPoints(advice.savingPoints) : "";
  const saving = `Save ${isUpperBound(advice) ? "up to" : "about"} ${usd(advice.savingUsd)}${inPoints}`;
  const [what] = wordsOf(advice);
  const whose = advice.sources ? `, for ${shortList(advice.sources)}` : "";
  return `${advice.savingUsd > 0 ? `${saving}: ${what}` : capitalised(what)}${whose}`;
}

export function adviceItem(advice: Advice, namesSessions: boolean, options: ViewOptions): Item {
  const [title, [, evidence]] = [titleOf(advice), wordsOf(advice)];
  const { lines, code } = editsOf(advice, options);
  if (!namesSessions) return { kind: "item", title, lines: [evidence, ...lines], code };
  if (options.listsAll && advice.sessionCount > 1)
    return { kind: "item", title, lines: [evidence, sessionList(advice), ...lines], code };
  return { kind: "item", title: title + sessionsBehind(advice), lines: [evidence, ...lines], code };
}

/** The first so many, without one that edits a file which only a hidden piece creates. */
function firstPieces(pieces: readonly Advice[], all: readonly Advice[], most: number): Advice[] {
  const shown: Advice[] = [];
  for (const piece of pieces) {
    const creator = all.find(({ places }) =>
      places.some(({ action, file }) => action === "create" && file === piece.fix.file),
    );
    if (shown.length < most && (!creator || creator === piece || shown.includes(creator))) shown.push(piece);
  }
  return shown;
}

/** For a report's first screen: about subagents, each with its line to write. */
export function briefAdvice(advice: readonly Advice[], options: ViewOptions): Document {
  const standsAlone = (piece: Advice): boolean => firstPieces([piece], advice, 1).length > 0;
  const onSubagents = advice.filter((piece) => piece.type !== "main" && piece.savingUsd > 0 && standsAlone(piece));
  return onSubagents.slice(0, MOST_BRIEF).map((piece) => {
    const places = piece.places.filter(({ action, text }) => action === piece.fix.action && text === piece.fix.text);
    return { kind: "item", title: titleOf(piece), ...editsOf({ ...piece, places }, options) };
  });
}

function sessionList({ sessions, sessionCount }: Advice): string {
  const named = sessions
    .filter((each) => each.usd > 0)
    .slice(0, MOST_SESSIONS)
    .map((each) => `${shortSessionId(each.id)} (${usd(each.usd)})`);
  const rest = sessionCount - named.length;
  return `From sessions ${named.join(", ")}${rest > 0 ? ` and ${whole(rest)} more` : ""}.`;
}

export function adviceSection(advice: readonly Advice[], scope: string, options: ViewOptions): Document {
  const changes = advice.filter(({ kind }) => kind !== "withheld");
  const reasons = advice.filter(({ kind }) => kind === "withheld").map((each) => note(wordsOf(each)[1]));
  if (changes.length === 0) return reasons.length > 0 ? reasons : [note("Found no setting that would save much here.")];
  const shown = options.listsAll ? changes : firstPieces(changes, changes, MOST_SHOWN);
  const hidden = changes.length - shown.length;
  const savings = shown.filter(({ savingUsd }) => savingUsd > 0).length;
  const remarks = [
    `estimates for ${scope}`,
    savings > 1 && "no saving counts twice",
    hidden > 0 && `--all lists ${hidden} more`,
  ];
  return section(`What to change (${remarks.filter(Boolean).join("; ")})`, [
    ...shown.map((each) => adviceItem(each, scope !== ONE_SESSION, options)),
    ...reasons,
  ]);
}
