import { expect, test } from "vitest";
import { clearedWithAgent } from "./support/history.js";
import { Home, unwrapped } from "./support/home.js";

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
