import type { Spend } from "../../spend/schema.js";
import { expectationText } from "./expectation.js";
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
}

export function countsText(running: number, done: number): string {
  return [running > 0 && `${whole(running)} running`, done > 0 && `${whole(done)} done`].filter(Boolean).join(", ");
}

export function statusText({ running, done, spend, wrong, wrongCount }: Glance): string {
  const parts = [
    `agents: ${countsText(running, done)}`,
    cost(spend),
    wrong &&
      sentences(
        `wrong model: ${wrong.type ?? "one"} on ${modelNames(wrong.models)}, not ${expectationText(wrong.shouldBe ?? "")}`,
        wrongCount > 1 && `(+${wrongCount - 1})`,
      ),
  ];
  return parts.filter(Boolean).join(" · ");
}
