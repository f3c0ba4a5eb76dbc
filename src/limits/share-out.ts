import { addYield, LEAST_POINTS, type Yield } from "../advice/advise.js";
import type { Activity, Series, Timeline } from "../audit/digest/activity.js";
import { entryOf, flatMap, groupBy, isPresent, largest, shareOf, smallest, sumBy } from "../base/lists.js";
import { byPeriod, type Period } from "../base/time.js";
import { modelOfKind, RESET_SLACK_MS } from "../model/limits.js";
import { meets } from "../model/model-names.js";
import type { Taken } from "../model/report-schema.js";
import type { LimitWindow } from "./windows.js";

/** Readings come in whole percents, so this much can be used and not show. */
const HIDDEN_POINTS = 1;
/** Nothing ran here for so long that the account may well have been used elsewhere. */
const LONG_GAP_MS = 10 * 60_000;
/** After a pause, a rise of more than this many times the usual for its requests is not theirs alone. */
const MOST_TIMES_USUAL = 3;
const NEARLY_ALL = 0.9;

/** A window's use, in points. The agents' and `elsewhere` add up to `used`. */
export interface Shares {
  used: number;
  elsewhere: number;
  readAt: number;
  /** List cost before the first reading, which is in `elsewhere`, and after the last, which is not in `used`. */
  beforeUsd: number;
  afterUsd: number;
  /** By session and agent. An agent none of whose requests lie between two readings is absent. */
  points: Map<string, Map<string, number>>;
  /** By session and agent: list cost outside the readings, which has no points, and between them. */
  costs: Map<string, Map<string, { unreadUsd: number; readUsd: number }>>;
  /** By model: the rises that it made nearly alone. */
  yields: Map<string, Yield>;
}

interface Use {
  time: number;
  usd: number;
  isPriced: boolean;
  timeline: Timeline;
  sessionId: string;
}

/** From one reading to the next that is no lower. */
interface Step {
  rise: number;
  uses: Use[];
  hasPause: boolean;
}

/** Shares each rise of a window's highest reading among the requests that made it. Undefined with no readings. */
export function shareOut(windows: readonly LimitWindow[], activities: readonly Activity[]): (Shares | undefined)[] {
  const seriesDuring = byPeriod(
    flatMap(activities, ({ series }) => series),
    ({ resetsAt }) => ({ from: resetsAt - RESET_SLACK_MS, to: resetsAt + RESET_SLACK_MS }),
  );
  const activeDuring = byPeriod(activities, ({ timelines }) => {
    const times = flatMap(timelines, ({ requests }) => requests.map(([time]) => time));
    return { from: smallest(times) ?? 0, to: largest(times) ?? 0 };
  });
  return windows.map((window) => {
    const { kind, resetsAt } = window;
    const series = resetsAt === null ? [] : seriesDuring({ from: resetsAt, to: resetsAt });
    return sharesOf(window, risingAmong(series.filter((each) => each.kind === kind)), activeDuring);
  });
}

function sharesOf(
  window: LimitWindow,
  readings: Series["readings"],
  activeDuring: (period: Period) => Activity[],
): Shares | undefined {
  const [earliest, latest] = [readings[0], readings.at(-1)];
  if (!earliest || !latest) return undefined;
  const [firstAt, first] = earliest;
  const [readAt, used] = latest;
  const isRead = ({ time }: Use): boolean => time > firstAt && time <= readAt;
  const [from, to] = [Math.min(window.from - 1, firstAt), Math.max(window.to, readAt)];
  const all = usesBetween(from, to, window.kind, activeDuring({ from, to }));
  const steps = stepsOf(readings, all.filter(isRead));
  const { isKnown, pointsOf: expectedOf } = usualIn(steps.filter(({ hasPause }) => !hasPause));
  const shares: Shares = {
    used,
    elsewhere: first,
    readAt,
    beforeUsd: usdOf(all.filter(({ time, isPriced }) => isPriced && time <= firstAt)),
    afterUsd: usdOf(all.filter(({ time, isPriced }) => isPriced && time > readAt)),
    points: new Map(),
    costs: costsOf(all, isRead),
    yields: new Map(),
  };

  // The requests that a reading has followed without rising.
  let unseen: Use[] = [];
  let previous: Use[] = [];
  for (const step of steps) {
    const { rise, uses } = step;
    if (rise === 0 || uses.length === 0) {
      shares.elsewhere += rise;
      for (const use of uses) unseen.push(use);
      continue;
    }
    const [before, now] = [sumBy(unseen, expectedOf), sumBy(uses, expectedOf)];
    const isTooMuch = step.hasPause && isKnown && rise > HIDDEN_POINTS + MOST_TIMES_USUAL * now;
    const own = isTooMuch ? Math.min(rise, before + now) : rise;
    // Small requests that tip a reading over finish a point that the ones before them began.
    const isTipped = rise === HIDDEN_POINTS && isKnown && previous.length > 0;
    const begun = isTipped ? Math.max(0, own - before - now) : 0;
    const late = Math.min(HIDDEN_POINTS, (own - begun) * shareOf(before, before + now));
    credit(shares, previous, begun, expectedOf);
    // By list cost, a dear main conversation would gain a little at every turn between its agents.
    credit(shares, unseen, late, expectedOf);
    credit(shares, uses, own - begun - late, ({ usd }) => usd);
    shares.elsewhere += rise - own;
    if (!isTooMuch) noteYield(shares.yields, unseen.concat(uses), own);
    [previous, unseen] = [uses, []];
  }
  credit(shares, unseen, 0, expectedOf);
  return shares;
}

/** What some of a session's agents took of some windows. Undefined when no reading says anything of them. */
export function takenBy(windows: readonly Shares[], sessionId: string, agentIds: readonly string[]): Taken | undefined {
  const own = <Value>(bySession: (window: Shares) => Map<string, Map<string, Value>>): Value[] =>
    flatMap(windows, (window) => agentIds.map((id) => bySession(window).get(sessionId)?.get(id))).filter(isPresent);
  const [points, costs] = [own((window) => window.points), own((window) => window.costs)];
  const readUsd = sumBy(costs, (each) => each.readUsd);
  const isFloor = readUsd < NEARLY_ALL * (readUsd + sumBy(costs, (each) => each.unreadUsd));
  return points.length > 0 ? { points: sumBy(points, Number), isFloor } : undefined;
}

/** In order of time, without those that are lower than an earlier one. */
function risingAmong(series: readonly Series[]): Series["readings"] {
  const all = flatMap(series, ({ readings }) => readings).sort((a, b) => a[0] - b[0] || b[1] - a[1]);
  let highest = 0;
  return all.filter(([, percent]) => {
    highest = Math.max(highest, percent);
    return percent === highest;
  });
}

function usesBetween(after: number, upTo: number, kind: string, activities: readonly Activity[]): Use[] {
  const only = modelOfKind(kind);
  const uses: Use[] = [];
  for (const { sessionId, timelines } of activities) {
    for (const timeline of timelines) {
      if (only && !meets(timeline.model, only)) continue;
      for (const [time, usd] of timeline.requests) {
        if (time > after && time <= upTo)
          uses.push({ time, usd: usd ?? 0, isPriced: usd !== null, timeline, sessionId });
      }
    }
  }
  // A request with no price counts as an average one.
  const priced = uses.filter(({ isPriced }) => isPriced);
  const pricedUsd = sumBy(priced, ({ usd }) => usd);
  const usualUsd = shareOf(pricedUsd, priced.length);
  for (const use of uses) if (!use.isPriced) use.usd = usualUsd || 1;
  return uses.sort((a, b) => a.time - b.time);
}

function costsOf(uses: readonly Use[], isRead: (use: Use) => boolean): Shares["costs"] {
  const costs: Shares["costs"] = new Map();
  for (const use of uses) {
    const agents = entryOf(costs, use.sessionId, () => new Map());
    const sums = entryOf(agents, use.timeline.agentId, () => ({ unreadUsd: 0, readUsd: 0 }));
    sums[isRead(use) ? "readUsd" : "unreadUsd"] += use.usd;
  }
  return costs;
}

function stepsOf(readings: readonly [number, number][], uses: readonly Use[]): Step[] {
  let taken = 0;
  let lastEnd = readings[0]?.[0] ?? 0;
  return readings.slice(1).map(([time, percent], index) => {
    const step: Step = { rise: percent - (readings[index]?.[1] ?? 0), uses: [], hasPause: false };
    for (let use = uses[taken]; use && use.time <= time; use = uses[++taken]) {
      step.hasPause ||= use.time - lastEnd > LONG_GAP_MS;
      step.uses.push(use);
      lastEnd = use.time;
    }
    step.hasPause ||= time - lastEnd > LONG_GAP_MS;
    return step;
  });
}

/**
 * What a request usually takes, as this window has shown. Until it shows otherwise, an agent is taken to be like
 * the others on its model, and a model like the other models.
 */
function usualIn(steps: readonly Step[]): { isKnown: boolean; pointsOf(use: Use): number } {
  const all: Yield = { points: 0, usd: 0 };
  const byModel = new Map<string, Yield>();
  const byTimeline = new Map<Timeline, Yield>();
  for (const { rise, uses } of steps) {
    const usd = usdOf(uses);
    if (usd === 0) continue;
    all.points += rise;
    all.usd += usd;
    for (const use of uses) {
      const part = { points: (rise * use.usd) / usd, usd: use.usd };
      addYield(byModel, use.timeline.model, part);
      addYield(byTimeline, use.timeline, part);
    }
  }
  const rateOf = ({ points, usd }: Yield = { points: 0, usd: 0 }, assumed: number): number =>
    (points + HIDDEN_POINTS) / (usd + HIDDEN_POINTS / assumed);
  const overall = shareOf(all.points, all.usd) || 1;
  return {
    isKnown: all.points >= LEAST_POINTS / 2,
    pointsOf: ({ timeline, usd }) =>
      usd * rateOf(byTimeline.get(timeline), rateOf(byModel.get(timeline.model), overall)),
  };
}

function usdOf(uses: readonly Use[]): number {
  return sumBy(uses, ({ usd }) => usd);
}

function credit({ points }: Shares, uses: readonly Use[], amount: number, weightOf: (use: Use) => number): void {
  const whole = sumBy(uses, weightOf);
  for (const use of uses) {
    const { agentId } = use.timeline;
    const agents = entryOf(points, use.sessionId, () => new Map<string, number>());
    agents.set(agentId, (agents.get(agentId) ?? 0) + amount * (whole > 0 ? weightOf(use) / whole : 1 / uses.length));
  }
}

/** A model must have made nearly all the requests too, since a plan may weigh a cheap one as it does a dear one. */
function noteYield(yields: Shares["yields"], uses: readonly Use[], points: number): void {
  if (!uses.every(({ isPriced }) => isPriced)) return;
  const usd = usdOf(uses);
  for (const [model, own] of groupBy(uses, (use) => use.timeline.model)) {
    if (usd > 0 && usdOf(own) >= NEARLY_ALL * usd && own.length >= NEARLY_ALL * uses.length)
      addYield(yields, model, { points, usd });
  }
}
