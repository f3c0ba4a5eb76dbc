import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { definitionsView } from "../../src/commands/agents/command.js";
import { definitions } from "../../src/commands/agents/definitions.js";
import { checkView } from "../../src/commands/check/command.js";
import { reportView } from "../../src/commands/report/view.js";
import { show, showView } from "../../src/commands/show.js";
import { summaryView } from "../../src/commands/summary/command.js";
import { check, SubcostError, summary } from "../../src/index.js";
import { reportSchema } from "../../src/model/report-schema.js";
import { toTerminal } from "../../src/table/terminal.js";
import { NO_TIME_LIMIT, ODD_VALUES, pathsIn, runs, sessionOf, sessionPlan, withValueAt } from "../support/arbitrary.js";
import { definition, Home } from "../support/home.js";

const SCRAPS = ["\n", "\0", '"', "{", "}", "\\", ": ", "---\n", "&a ", "*a", "- ", "\t", "é", "!!binary ", "[", "? "];

const MUTATIONS = {
  truncate: (text, at) => text.slice(0, at % (text.length + 1)),
  cut: (text, at, by) => text.slice(0, at % (text.length + 1)) + text.slice((at % (text.length + 1)) + (by % 40)),
  insert: (text, at, by) =>
    text.slice(0, at % (text.length + 1)) + SCRAPS[by % SCRAPS.length] + text.slice(at % (text.length + 1)),
  dropLine: (text, at) =>
    text
      .split("\n")
      .filter((_, index, all) => index !== at % all.length)
      .join("\n"),
  oddValue(text, at, by) {
    const lines = text.split("\n");
    try {
      const value = JSON.parse(lines[at % lines.length]);
      const paths = pathsIn(value);
      const changed = withValueAt(value, paths[by % paths.length], ODD_VALUES[(at + by) % ODD_VALUES.length]);
      return lines.with(at % lines.length, JSON.stringify(changed)).join("\n");
    } catch {
      return text.replace(/(?<=: ).*/g, (value, offset) =>
        offset % 3 === at % 3 ? (JSON.stringify(ODD_VALUES[by % ODD_VALUES.length]) ?? "") : value,
      );
    }
  },
};

const number = fc.noBias(fc.nat());
const mutation = fc.tuple(number, fc.constantFrom(...Object.keys(MUTATIONS), "oddValue", "oddValue"), number, number);

test(
  "mutated transcripts, meta files and config give sound figures and clean text, or a clear refusal",
  async () => {
    const home = new Home();
    const options = { env: home.env, project: home.project };
    const view = { workingFolder: home.project, homeFolder: home.path };

    async function everyOutput() {
      const report = await home.report({ detail: true });
      expect(reportSchema.safeParse(JSON.parse(JSON.stringify(report))).error).toBeUndefined();
      const history = await summary([], { ...options, by: ["day", "type"] });
      expect(history.total).toMatchObject({ requests: report.total.requests, output: report.total.output });
      expect(report.total.costUsd).toBeGreaterThanOrEqual(0);
      return [
        ...reportView(report, view),
        ...summaryView(history, view),
        ...checkView(await check([home.projects], { ...options, maxCost: 1, expect: { "*": "haiku" } }), view),
        ...showView(await show(report.sessions[0].agents.at(-1).id, options), view),
        ...definitionsView(await definitions(options), view),
      ];
    }

    await fc.assert(
      fc.asyncProperty(sessionPlan, fc.array(mutation, { minLength: 1, maxLength: 8 }), async (plan, mutations) => {
        rmSync(home.logs, { recursive: true, force: true });
        const files = [
          ...Object.entries(sessionOf(plan, home.project).files()).map(([name, text]) => [join(home.logs, name), text]),
          [
            "shop/.claude/agents/reader.md",
            definition("reader", { model: "haiku", effort: "low", tools: "Read", experimental: "{ cacheTtl: 1h }" }),
          ],
          [
            "shop/.claude/settings.json",
            JSON.stringify({ env: { CLAUDE_CODE_SUBAGENT_MODEL: "sonnet" }, availableModels: ["opus"] }),
          ],
        ];
        for (const [file, kind, at, by] of mutations) {
          const entry = files[file % files.length];
          entry[1] = MUTATIONS[kind](entry[1], at, by);
        }
        home.write(Object.fromEntries(files));
        try {
          const text = toTerminal(await everyOutput(), { columns: 80, hasColour: false });
          expect(
            /.{0,60}(\p{Cc}|NaN|undefined|Infinity|\[object|SECRET)/u.exec(text.replaceAll("\n", " "))?.[0],
          ).toBeUndefined();
        } catch (error) {
          if (!(error instanceof SubcostError)) throw error;
          expect(error.message).toContain(home.logs);
        }
      }),
      runs(300),
    );
  },
  NO_TIME_LIMIT,
);
