import { barX, text } from "@observablehq/plot";
import { distinct, largest, smallest } from "../../base/lists.js";
import type { Agent, Session } from "../../results/schema.js";
import { isWrong } from "../../verdict/names.js";
import { printable } from "../printable.js";
import { typeName } from "../views/agent-tables.js";
import { cost, decimalsFor, duration, modelName, usd } from "../words/units.js";
import { coloursFor, dollarTick, figure, legendOf, rowFrame } from "./figure.js";
import { html, type Markup } from "./markup.js";

export type LinkTo = (agent: Agent) => string;

const DEEPEST_INDENT = 5;
/** Round spans of time, in seconds. */
const TICK_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800, 2_592_000];

const COST_PARTS: Record<string, (agent: Agent) => number> = {
  "Startup writes": ({ startup }) => startup.costByKind.cacheWrite,
  "Startup reads": ({ startup }) => startup.costByKind.cacheRead,
  "Work writes": ({ work }) => work.costByKind.cacheWrite,
  "Work reads": ({ work }) => work.costByKind.cacheRead,
  Input: ({ total }) => total.costByKind.input,
  Output: ({ total }) => total.costByKind.output,
  "Web search": ({ total }) => total.costByKind.webSearch,
};

function labelOf(agent: Agent): string {
  return `${typeName(agent)}${agent.description ? `: ${agent.description}` : agent.role === "main" ? "" : ` ${agent.shortId}`}`;
}

function ranWrong({ check, policyCheck }: Agent): boolean {
  return isWrong(check?.verdict) || policyCheck?.met === false;
}

interface Span {
  agent: Agent;
  row: number;
  from: number;
  to: number;
}

/** A bar changes colour where its agent changed model. */
function stretchesOf(span: Span, origin: number): (Span & { model: string })[] {
  const changes = (span.agent.detail?.requests ?? []).filter(
    ({ model }, index, all) => model !== all[index - 1]?.model,
  );
  const starts = changes.map(({ time }, index) => (index > 0 && time ? Date.parse(time) - origin : span.from));
  return changes.map(({ model }, index) => ({
    ...span,
    model: modelName(model),
    from: starts[index] ?? span.from,
    to: starts[index + 1] ?? span.to,
  }));
}

export function timelineChart({ agents, models }: Session, linkTo: LinkTo): Markup | null {
  const timed = agents.filter((agent) => agent.startedAt && agent.total.requests > 0);
  const startOf = (agent: Agent): number => Date.parse(agent.startedAt ?? "");
  const origin = smallest(timed.map(startOf));
  if (origin === null) return null;
  const spans = timed.map((agent, row): Span => {
    const from = startOf(agent) - origin;
    return { agent, row, from, to: from + (agent.durationMs ?? 0) };
  });
  const end = Math.max(largest(spans.map((span) => span.to)) ?? 0, 1000);
  const wrong = spans.filter((span) => ranWrong(span.agent));
  const colours = coloursFor(distinct(models.map((model) => modelName(model.id))));
  const labels = timed.map(
    (agent) => `${"    ".repeat(Math.min(agent.depth, DEEPEST_INDENT))}${ranWrong(agent) ? "✕ " : ""}${labelOf(agent)}`,
  );
  const legend = html`${legendOf(colours)}${wrong.length > 0 && html`<span><i class="flag"></i>✕ wrong model</span>`}`;
  const bar = { x1: "from", x2: "to", y: "row", insetRight: -2 };

  return figure("When each agent ran, and on which model", legend, (size) => {
    const frame = rowFrame(labels, size, 24);
    const step = 1000 * (TICK_STEPS.find((seconds) => end / 1000 / seconds <= size.ticks) ?? end / 1000);
    const ticks = Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
    return {
      ...frame,
      x: {
        domain: [0, end],
        axis: "top",
        grid: true,
        label: null,
        ticks,
        tickFormat: (ms: number) => duration(ms).replace(/\.0(?=s)|00[smh]$/, ""),
      },
      color: { type: "identity" },
      marks: [
        frame.marks,
        barX(
          spans.flatMap((span) => stretchesOf(span, origin)),
          {
            ...bar,
            rx: 2,
            fill: ({ model }) => colours.get(model),
            href: ({ agent }) => linkTo(agent),
            title: ({ agent, model }) =>
              printable(`${labelOf(agent)} · ${model} · ${duration(agent.durationMs)} · ${cost(agent.total)}`),
          },
        ),
        barX(wrong, {
          ...bar,
          inset: -2,
          insetRight: -4,
          fill: "none",
          stroke: "currentColor",
          strokeWidth: 1.5,
          strokeDasharray: "4 2",
        }),
      ],
    };
  });
}

export function costChart(session: Session, linkTo: LinkTo): Markup | null {
  if (session.total.costUsd === 0) return null;
  const agents = session.agents
    .filter((agent) => agent.total.requests > 0)
    .sort((a, b) => b.total.costUsd - a.total.costUsd);
  const parts = Object.entries(COST_PARTS).filter(([name, of]) => name !== "Web search" || agents.some(of));
  const colours = coloursFor(
    parts.map(([name]) => name),
    "k",
  );
  const bars = agents.flatMap((agent, row) => parts.map(([part, of]) => ({ agent, row, part, amount: of(agent) })));
  const decimals = decimalsFor(session.total);

  return figure("What each agent cost, by kind of token", legendOf(colours), (size) => {
    const frame = rowFrame(agents.map(labelOf), size, 64);
    return {
      ...frame,
      x: { axis: "top", grid: true, label: null, ticks: size.ticks, tickFormat: dollarTick },
      color: { type: "identity" },
      marks: [
        frame.marks,
        barX(
          bars.filter(({ amount }) => amount > 0),
          {
            x: "amount",
            y: "row",
            fill: ({ part }) => colours.get(part),
            href: ({ agent }) => linkTo(agent),
            title: ({ part, amount }) => `${part}: ${usd(amount, decimals)}`,
          },
        ),
        text(agents, {
          x: ({ total }) => total.costUsd,
          y: (_, row) => row,
          text: ({ total }) => cost(total, decimals),
          textAnchor: "start",
          dx: 5,
        }),
      ],
    };
  });
}
