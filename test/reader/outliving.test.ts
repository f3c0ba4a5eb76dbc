import { join } from "node:path";
import { expect, test } from "vitest";
import { clearedWithAgent } from "../support/history.js";
import { Home, unwrapped } from "../support/home.js";
import { SONNET } from "../support/logs.js";

test("a report says where an agent in its folder is counted, unless that session is in it too", () => {
  const home = new Home();
  const { first, second } = clearedWithAgent(home);
  home.save(first).save(second);

  expect(unwrapped(home.run(["report", "second"]).stdout)).toMatch(
    /Not counted here: 1 agent .*`subcost report first`/,
  );
  for (const args of [["report", "first"], ["report", "first", "second"], ["summary"]])
    expect(home.json(args).warnings).toEqual([]);
});

test("the turn in which its notice arrives sums it up, and no other does", () => {
  const home = new Home();
  const { first, second } = clearedWithAgent(home);
  first.launch({ id: "earlier" });
  const event = { hook_event_name: "Stop", session_id: "second", transcript_path: join(home.logs, "second.jsonl") };
  const stop = () =>
    home
      .save(first)
      .save(second)
      .run(["hook"], { input: JSON.stringify(event) }).stdout;

  expect(stop()).toBe("");
  second.notify("a1").reply(SONNET);
  expect(stop()).toContain("1 subagent ended");
  second.main.user("Next.").reply(SONNET);
  expect(stop()).toBe("");
});
