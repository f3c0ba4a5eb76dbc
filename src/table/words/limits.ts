import type { PointWorth } from "../../advice/advise.js";
import { FIVE_HOUR, modelOfKind, PLAIN_RATE, SEVEN_DAY, SPEND } from "../../model/limits.js";
import type { Endings, Session, Taken } from "../../model/report-schema.js";
import type { TableCell } from "../document.js";
import { capitalised, count, FLOOR, modelName, moment, NOTHING, ROUGH, usd, whole } from "../units.js";

const LIMIT_NAMES = new Map([
  [FIVE_HOUR, "five-hour"],
  [SEVEN_DAY, "weekly"],
  [SPEND, "monthly spend"],
]);

/** `five-hour`, `weekly Opus`, `spend`, or else Claude Code's own word. */
export function kindName(kind: string): string {
  const model = modelOfKind(kind);
  const [, name] = [...LIMIT_NAMES].find(([each]) => (model ? kind.startsWith(each) : kind === each)) ?? [];
  if (name) return model ? `${name} ${capitalised(model)}` : name;
  return kind === "unknown" ? "rate or usage" : kind.replaceAll("_", " ");
}

export function isLimitKind(word: string): boolean {
  return word === PLAIN_RATE || [...LIMIT_NAMES.keys()].some((kind) => word.startsWith(kind));
}

export function limitName(kind: string): string {
  return `${["rate", "spend", "unknown"].includes(kind) ? "a" : "the"} ${kindName(kind)} limit`;
}

/** A floor of nothing says nothing. */
export function isTelling(taken: Taken | undefined): taken is Taken {
  return taken !== undefined && (!taken.isFloor || taken.points >= 0.5);
}

/** Readings are whole percents, so a share has no decimals either. */
export function pointsText({ points, isFloor }: Taken): string {
  return points < 0.5 ? "under 1 point" : `${isFloor ? "at least" : "about"} ${count(Math.round(points), "point")}`;
}

export function roughPoints({ points, isFloor }: Taken): string {
  return points < 0.5 ? "<1" : `${isFloor ? FLOOR : ROUGH}${whole(points)}`;
}

export function pointsCell(points: number | null | undefined, isFloor = false): TableCell {
  const taken = points === null || points === undefined ? undefined : { points, isFloor };
  return isTelling(taken) ? { text: roughPoints(taken), value: taken.points } : { text: NOTHING, tone: "dim" };
}

export function shareSentence(share: Session["windowShare"]): string | undefined {
  if (!share || !isTelling(share)) return undefined;
  const { subagentPoints, windows } = share;
  const of = windows === 1 ? "your five-hour window" : `${whole(windows)} five-hour windows`;
  const part = whole(subagentPoints) === whole(share.points) ? "all" : whole(subagentPoints);
  return `The session took ${pointsText(share)} of ${of}${subagentPoints >= 0.5 ? `, ${part} by subagents` : ""}.`;
}

export function takenSentence(taken: Taken | undefined, who: string): string | undefined {
  return isTelling(taken) ? `${who} took ${pointsText(taken)} of your five-hour window.` : undefined;
}

export function agentShareSentence(points: number | undefined, isFloor = false): string | undefined {
  return points === undefined ? undefined : takenSentence({ points, isFloor }, "It");
}

/** It follows the saving in dollars. */
export function savingInPoints(points: number | undefined): string {
  if (points === undefined) return "";
  if (Math.abs(points) < 0.5) return ", but under 1% of a five-hour window";
  return `, ${points > 0 ? `or ${whole(points)}%` : `but use ${whole(-points)}% more`} of a five-hour window`;
}

export function worthSentence(worth: readonly PointWorth[]): string | undefined {
  const each = worth.map((one) => `${usd(one.usd)} of ${modelName(one.model)}`);
  return each.length > 0 ? `1% of your five-hour window was about ${each.join(", or ")}, at list prices.` : undefined;
}

export function hitSentences(hits: Endings["limitHits"] = []): string[] {
  return hits.map(({ kind, count: requests, lastAt }) => {
    const when = lastAt === null ? "" : `${requests > 1 ? ", last" : ""} on ${moment(lastAt, "minute")}`;
    return `${count(requests, "request")} hit ${limitName(kind)}${when}.`;
  });
}
