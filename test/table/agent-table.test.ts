import { expect, test } from "vitest";
import { noSpend } from "../../src/aggregator/spend.js";
import { groupsTable } from "../../src/table/agent-table.js";
import { toTerminal } from "../../src/table/terminal.js";
import { OPUS } from "../support/logs.js";

test("a row holds the model that was expected beside the one that ran", () => {
  const total = { ...noSpend(), requests: 2, costUsd: 0.39 };
  const fit = { state: "wrong", expected: "haiku" };
  const groups = [{ role: "subagent", type: "reader", fit, models: [OPUS], count: 1, total, startup: noSpend() }];
  const lines = toTerminal(groupsTable({ groups, total }, {}), { columns: 60, hasColour: false }).split("\n");

  expect(lines.slice(0, 2).map((line) => line.split(/ {2,}/))).toEqual([
    ["Agent", "Runs", "Expected", "Ran on", "Cost"],
    ["└ reader", "1", "haiku", "opus-5-6 !", "$0.39"],
  ]);
});
