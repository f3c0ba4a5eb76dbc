import { barX, rectY, ruleY, text } from "@observablehq/plot";
import { distinct, groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { SummaryRow } from "../../results/summary-rows.js";
import { printable } from "../printable.js";
import { cost, modelName, NO_TYPE } from "../words/units.js";
import { coloursFor, dollarTick, figure, legendOf, rowFrame } from "./figure.js";
import { html, type Markup } from "./markup.js";

const DAY_MS = 86_400_000;

export function dailyChart(byDayAndModel: readonly SummaryRow[]): Markup | null {
  const bars = byDayAndModel
    .filter(({ key, costUsd }) => key.day && costUsd > 0)
    .map((row) => ({ row, day: new Date(row.key.day ?? ""), model: modelName(row.key.model ?? "") }));
  const [first, last] = [bars[0]?.day, bars.at(-1)?.day];
  if (!first || !last) return null;
  const models = sortBy([...groupBy(bars, (bar) => bar.model)], ([, group]) => [
    -sumBy(group, (bar) => bar.row.costUsd),
  ]);
  const colours = coloursFor(distinct(models.map(([model]) => model)));
  const days = (last.getTime() - first.getTime()) / DAY_MS + 1;
  const atDay = (day: Date, offset: number): Date => new Date(day.getTime() + offset * DAY_MS);
  // A few days would otherwise be drawn as walls.
  const margin = Math.max(0.5, (7 - days) / 2);

  return figure("Spend per day, by model", legendOf(colours), ({ ticks }) => {
    const step = Math.ceil(days / (ticks - 0.5));
    return {
      height: 280,
      marginLeft: 52,
      marginRight: 36,
      x: {
        type: "utc",
        label: null,
        domain: [atDay(first, -margin), atDay(last, margin)],
        ticks: Array.from({ length: Math.ceil(days / step) }, (_, index) => atDay(first, index * step)),
        tickFormat: "%Y-%m-%d",
      },
      y: { grid: true, label: null, nice: true, ticks: 5, tickFormat: dollarTick },
      color: { type: "identity" },
      marks: [
        rectY(
          models.flatMap(([, group]) => group),
          {
            x1: ({ day }) => atDay(day, -0.44),
            x2: ({ day }) => atDay(day, 0.44),
            y: ({ row }) => row.costUsd,
            fill: ({ model }) => colours.get(model),
            title: ({ row, model }) => printable(`${row.key.day} · ${model} · ${cost(row)}`),
          },
        ),
        ruleY([0]),
      ],
    };
  });
}

export function typeChart(byType: readonly SummaryRow[]): Markup | null {
  if (!byType.some((row) => row.costUsd > 0)) return null;
  const place = { x: "costUsd", y: (_: unknown, row: number) => row };
  return figure("Spend by agent type", html``, (size) => {
    const frame = rowFrame(
      byType.map(({ key }) => key.type ?? NO_TYPE),
      { ...size, labelWidth: Math.min(size.labelWidth, 200) },
      80,
    );
    return {
      ...frame,
      x: { axis: "top", grid: true, label: null, ticks: size.ticks, tickFormat: dollarTick },
      marks: [
        frame.marks,
        barX(byType, { ...place, fill: "var(--c7)", rx: 2 }),
        text(byType, { ...place, text: (row) => cost(row), textAnchor: "start", dx: 5 }),
      ],
    };
  });
}
