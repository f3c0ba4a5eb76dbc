import { expect, onTestFinished, test, vi } from "vitest";
import { untold } from "../../src/guard/hooks/guard.js";
import { LaunchLog } from "../../src/inputs/records/launches.js";
import { Home } from "../support/home.js";

test("many warnings are told as one, in a few readings of the records", () => {
  const read = vi.spyOn(LaunchLog.prototype, "read");
  onTestFinished(() => read.mockRestore());
  const context = { event: { name: "Stop", sessionId: "s", turnId: "turn" }, options: { env: new Home().env } };
  const warning = { action: "warned", rule: "maxAgents", type: "reader", limit: 1 };
  const actions = Array.from({ length: 300 }, (_, number) => ({ ...warning, subjectId: `call${number}` }));
  expect(untold("user", actions, context)).toEqual([actions[0]]);
  expect(read.mock.calls.length).toBeLessThan(5);
  expect(untold("user", actions, context)).toEqual([]);
});
