import type { Taken } from "../../insight/limits/schema.js";
import type { Spend } from "../../spend/schema.js";
import { expectationText } from "./expectation.js";
import { isTelling, roughPoints } from "./limits.js";
import { cost, modelNames, sentences, whole } from "./units.js";

export interface WrongModel {
  type: string | null;
  models: string[];
  shouldBe?: string;
}

/** All that the status line says, which the plugin's module knows too. */
export interface Glance {
  running: number;
  done: number;
  spend: Spend;
  /** The first of `wrongCount` agents. */
  wrong?: WrongModel;
  wrongCount: number;
  /** The module sees no other session, and so cannot tell what was `taken`. */
  window?: { usedPercent: number; taken?: Taken };
}

export function countsText(running: number, done: number): string {
  return [running > 0 && `${whole(running)} running`, done > 0 && `${whole(done)} done`].filter(Boolean).join(", ");
}

function windowText({ usedPercent, taken }: NonNullable<Glance["window"]>): string {
  const level = `5h window at ${whole(usedPercent)}%`;
  return isTelling(taken) ? `${level}, ${roughPoints(taken)} by agents` : level;
}

export function statusText({ running, done, spend, wrong, wrongCount, window }: Glance): string {
  const parts = [
    `agents: ${countsText(running, done)}`,
    cost(spend),
    wrong &&
      sentences(
        `wrong model: ${wrong.type ?? "one"} on ${modelNames(wrong.models)}, not ${expectationText(wrong.shouldBe ?? "")}`,
        wrongCount > 1 && `(+${wrongCount - 1})`,
      ),
    window && windowText(window),
  ];
  return parts.filter(Boolean).join(" · ");
}
