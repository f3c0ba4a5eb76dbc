import { expect, test } from "vitest";
import { Home, unwrapped } from "./support/home.js";
import { OPUS, SONNET, START, Transcript } from "./support/logs.js";

test("a report says where an agent in its folder is counted, unless that session is in it too", () => {
  const home = new Home();
  const first = home.session({ id: "first" });
  first.launch({ id: "a1", background: true });
  const second = home.session({ id: "second", time: START + 60_000 });
  second.main.reply(SONNET);
  const transcript = new Transcript({ ...second.envelope, agentId: "a1" }, START + 70_000);
  transcript.result("toolu_read", "ok").reply(OPUS);
  second.agents.set("a1", { id: "a1", transcript });
  home.save(first).save(second);

  expect(unwrapped(home.run(["report", "second"]).stdout)).toMatch(
    /Not counted here: 1 agent .*`subcost report first`/,
  );
  for (const args of [["report", "first"], ["report", "first", "second"], ["summary"]])
    expect(home.json(args).warnings).toEqual([]);
});
