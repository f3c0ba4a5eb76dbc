import { join } from "node:path";
import { expect, test } from "vitest";
import { AFTER_THE_RUN, Home } from "./home.js";

/** Launches one agent, and gives its verdict as `verdict source cause`. */
export async function verdictOf({
  files = {},
  edited = {},
  version,
  main,
  cwd,
  before,
  mainIsGone,
  options,
  subject = "check",
  ...launch
}) {
  const home = new Home();
  const session = home.session({ version, model: main, ...(cwd && { cwd: join(home.path, cwd) }) });
  before?.(session);
  const { id } = session.launch({ type: "reader", ...launch });
  if (mainIsGone) session.main = null;
  home
    .save(session)
    .write(typeof files === "function" ? files(home) : files)
    .write(edited, AFTER_THE_RUN);
  const { verdict, source, cause } = (await home.agent(id, options))[subject];
  return [verdict, verdict === "unknown" ? null : source, cause].filter(Boolean).join(" ");
}

export function cases(table) {
  test.each(Object.entries(table))("%s", async (_, [situation, expected]) => {
    expect(await verdictOf(situation)).toBe(expected);
  });
}
