import type { HookNotice } from "../../results/hook.js";
import type { ViewOptions } from "../document.js";
import { printable } from "../printable.js";
import { budgetSentence } from "../words/budgets.js";
import { findingItem } from "../words/findings.js";
import { cost, count, isUnpriced, percent } from "../words/units.js";

const MOST_FINDINGS = 5;

function spendLine({ count: agents, total, startupShare }: NonNullable<HookNotice["spend"]>): string {
  const spent = isUnpriced(total)
    ? "an unpriced amount"
    : `${cost(total)} in all at list prices, ${percent(startupShare)} of it startup`;
  return `${count(agents, "subagent")} ended, having cost ${spent}.`;
}

/** The message that Claude Code shows the user. */
export function hookMessage({ spend, findings, budgets }: HookNotice, options: ViewOptions): string {
  const items = findings.slice(0, MOST_FINDINGS).map((finding) => findingItem(finding, options));
  const hidden = findings.length - items.length;
  return [
    ...(spend ? [spendLine(spend)] : []),
    ...items.map(({ title, lines }) => `${title}. ${lines.join(" ")}`),
    ...(hidden > 0 ? [`Run subcost for ${count(hidden, "more finding")}.`] : []),
    ...budgets.map(budgetSentence),
  ]
    .map((line) => `subcost: ${printable(line)}`)
    .join("\n");
}
