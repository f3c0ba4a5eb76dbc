import { sumBy } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { Change, Period, Shift } from "../../results/change.js";
import { isFloor, isUnpriced, sumSpend } from "../../spend/spend.js";
import type { Document, ViewOptions } from "../document.js";
import { headline, note, table } from "../document.js";
import { partName } from "../words/breakdown.js";
import { cost, count, decimalsFor, modelName, moment, NO_TYPE, percent, sentences, usd } from "../words/units.js";

const MOST_SHIFTS = 3;
/** Periods whose lengths differ by more than this share are also compared by the day. */
const UNEVEN = 0.15;

const changeOf = ({ beforeUsd, afterUsd }: Shift): number => afterUsd - beforeUsd;

function daysOf({ from, to }: Period): number {
  return from && to ? (Date.parse(to) - Date.parse(from)) / DAY_MS : 0;
}

function totalSentence({ periods: [before, after] }: Change): string {
  const both = `from ${cost(before.total)} to ${cost(after.total)}`;
  if (isUnpriced(before.total) || isUnpriced(after.total)) return `In all, spend went ${both}.`;
  const difference = after.total.costUsd - before.total.costUsd;
  if (Math.abs(difference) < 1e-9) return `In all, spend stayed at ${cost(after.total)}.`;
  const share = before.total.costUsd > 0 ? ` (${percent(Math.abs(difference) / before.total.costUsd)})` : "";
  const about = isFloor(before.total) || isFloor(after.total) ? "about " : "";
  return `In all, spend ${difference > 0 ? "rose" : "fell"} ${both}, by ${about}${usd(Math.abs(difference))}${share}.`;
}

function lengthSentence({ periods }: Change): string | false {
  const [before, after] = [daysOf(periods[0]), daysOf(periods[1])];
  if (Math.min(before, after) <= 0 || Math.abs(before - after) <= UNEVEN * Math.max(before, after)) return false;
  if (Math.min(before, after) < 1 || periods.some(({ total }) => isUnpriced(total)))
    return "The periods differ in length; --since and --until set them.";
  const [was, is] = periods.map((period) => usd(period.total.costUsd / daysOf(period)));
  return `The periods differ in length: that is ${was} a day before, and ${is} after.`;
}

function periodText({ from, to, sessions }: Period): string {
  const span = sessions > 0 && `from ${moment(from, "minute")} to ${moment(to, "minute")}`;
  return sentences(count(sessions, "session"), span);
}

export function changeView(change: Change, { listsAll }: ViewOptions): Document {
  const [before, after] = change.periods;
  const total = sumSpend(change.periods, (period) => period.total);
  const decimals = decimalsFor(total);
  const linesOf = (by: string, shifts: readonly Shift[], nameOf: (key: string) => string) => {
    const kept = listsAll || shifts.length <= MOST_SHIFTS + 1 ? shifts : shifts.slice(0, MOST_SHIFTS);
    const rest = shifts.slice(kept.length);
    const others = {
      key: count(rest.length, "other"),
      beforeUsd: sumBy(rest, (shift) => shift.beforeUsd),
      afterUsd: sumBy(rest, (shift) => shift.afterUsd),
    };
    const named = kept.map((shift) => ({ ...shift, key: shift.key === null ? NO_TYPE : nameOf(shift.key) }));
    return [...named, ...(rest.length > 0 ? [others] : [])].map((line, index) => ({
      ...line,
      by: index === 0 ? by : "",
    }));
  };
  const signed = (amount: number): string =>
    Math.abs(amount) < 1e-9 ? "" : `${amount > 0 ? "+" : "-"}${usd(Math.abs(amount), decimals)}`;
  return [
    headline(sentences(totalSentence(change), lengthSentence(change))),
    note(`Before: ${periodText(before)}.`),
    note(`After: ${periodText(after)}.`),
    table<Shift & { by: string }>(
      [
        { title: "By", cell: (line) => line.by },
        { title: "What changed it most", shrink: { to: 16, by: "wrap" }, cell: (line) => line.key ?? "" },
        { title: "Before", isNumeric: true, cell: (line) => usd(line.beforeUsd, decimals) },
        { title: "After", isNumeric: true, cell: (line) => usd(line.afterUsd, decimals) },
        { title: "Change", isNumeric: true, cell: (line) => signed(changeOf(line)) },
      ],
      [
        ...linesOf("Type", change.types, (type) => type),
        ...linesOf("Model", change.models, modelName),
        ...linesOf("Part (est.)", change.parts, partName),
      ],
    ),
  ];
}
