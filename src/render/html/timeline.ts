import { distinct, flatMap, sumBy } from "../../base/lists.js";
import { isoTime } from "../../digest/local-time.js";
import type { Agent, Session } from "../../results/schema.js";
import { duration, modelName, moment } from "../words/units.js";
import { agentName } from "./agent-view.js";
import type { Timeline } from "./page-data.js";
import { linkTo } from "./page-data.js";

/** A longer stretch with no request is folded. */
const IDLE_MS = 30 * 60_000;
/** All folds together take at most this share of the width. */
const FOLDED_SHARE = 0.2;
const TICKS = [0, 25, 50, 75];

interface Stretch {
  from: number;
  to: number;
}

function busyStretches(times: readonly number[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const time of Float64Array.from(times).sort()) {
    const last = stretches.at(-1);
    if (last && time - last.to <= IDLE_MS) last.to = time;
    else stretches.push({ from: time, to: time });
  }
  return stretches;
}

/** When each agent ran, on an axis that leaves out the hours in which nothing did. */
export function timelineOf(session: Session, agents: readonly Agent[]): Timeline | undefined {
  const timed = agents.filter((agent) => agent.startedAt && agent.total.requests > 0);
  if (timed.length < 2) return undefined;
  const spanOf = ({ startedAt, durationMs }: Agent): Stretch => {
    const from = Date.parse(startedAt ?? "");
    return { from, to: from + (durationMs ?? 0) };
  };
  const requestTimes = (agent: Agent): number[] =>
    (agent.detail?.requests ?? []).map(({ time }) => Date.parse(time ?? "")).filter(Boolean);
  const stretches = busyStretches(flatMap(timed, (agent) => [...Object.values(spanOf(agent)), ...requestTimes(agent)]));
  const busyMs = sumBy(stretches, ({ from, to }) => to - from) || 1;
  const foldWidth = Math.min(3, (100 * FOLDED_SHARE) / stretches.length);
  const perMs = (100 - foldWidth * (stretches.length - 1)) / busyMs;
  let reached = 0;
  const placed = stretches.map((stretch) => {
    const at = reached;
    reached += (stretch.to - stretch.from) * perMs + foldWidth;
    return { ...stretch, at };
  });
  const round = (at: number): number => Math.round(at * 10) / 10;
  const positionOf = (time: number): number => {
    const { from = time, at = 0 } = placed.findLast((each) => each.from <= time) ?? {};
    return round(at + (time - from) * perMs);
  };
  const [first, last] = [isoTime(placed[0]?.from), isoTime(placed.at(-1)?.to)];
  const precision = moment(first, "day") === moment(last, "day") ? "clock" : "dayAndClock";
  const timeAt = (at: number): string => {
    const stretch = placed.findLast((each) => each.at <= at);
    return moment(isoTime(stretch && Math.min(stretch.to, stretch.from + (at - stretch.at) / perMs)), precision);
  };
  const wrong = new Set(session.findings.flatMap(({ agentIds }) => agentIds));
  const legend = distinct(session.models.map(({ id }) => modelName(id)));
  return {
    ticks: TICKS.map((at) => ({ at, label: timeAt(at) })),
    folds: placed.slice(1).map(({ at, from }, index) => ({
      at: round(at - foldWidth / 2),
      label: duration(from - (placed[index]?.to ?? from)),
    })),
    legend,
    rows: timed.map((agent) => ({
      label: agentName(agent),
      link: linkTo.agent(session.id, agent.id),
      from: positionOf(spanOf(agent).from),
      to: positionOf(spanOf(agent).to),
      text: duration(agent.durationMs),
      colour: legend.indexOf(modelName(agent.models[0]?.id ?? "")),
      isWrong: wrong.has(agent.id) || undefined,
    })),
  };
}
