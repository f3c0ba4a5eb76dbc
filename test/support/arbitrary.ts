import fc from "fast-check";
import { HAIKU, OPUS, Session, SONNET, toolUse } from "./logs.js";

/** `FUZZ_RUNS=20000 npm test` is the long run, and `FUZZ_SEED` tries other inputs. */
export const runs = (usual) => ({
  seed: Number(process.env.FUZZ_SEED ?? 20261225),
  numRuns: Number(process.env.FUZZ_RUNS ?? usual),
});
export const NO_TIME_LIMIT = process.env.FUZZ_RUNS ? 0 : undefined;

const LOG_LIKE = [
  '{"type":"assistant","message":{"id":"msg_x","usage":{"input_tokens":999}}}',
  '"type":"progress"',
  'assistant"',
  "<task-notification><task-id>a0</task-id>",
  "\u2028 é 日本 😀 \\ \n }",
];
const words = fc.array(fc.constantFrom(...LOG_LIKE, "plain"), { maxLength: 3 }).map((parts) => parts.join(" "));
const model = fc.constantFrom(OPUS, SONNET, HAIKU, "glm-4.7");
const count = fc.nat(150_000);

const reply = fc.record({
  model,
  counts: fc.record({
    input: count,
    write: count,
    write1h: count,
    read: count,
    output: fc.integer({ min: 2, max: 9000 }),
    server_tool_use: fc.constantFrom(undefined, undefined, { web_search_requests: 2 }),
  }),
  texts: fc.array(words, { minLength: 1, maxLength: 3 }),
  final: fc.boolean(),
  after: fc.constantFrom("nothing", "progress", "prompt", "skill", "tool", "compaction", "notice", "break", "title"),
  isProxied: fc.boolean(),
});

function write(log, { model, counts, texts, final, after, isProxied }) {
  const skill = toolUse("Skill", { skill: texts[0] });
  const read = toolUse("Read");
  const blocks = [...texts.map((text) => ({ type: "text", text })), ...({ skill: [skill], tool: [read] }[after] ?? [])];
  log.reply(model, counts, { blocks, final, ...(isProxied && { requestId: undefined }) });
  if (after === "tool") log.result(read.id, texts[0]);
  if (after === "break") log.wait(90);
  if (after === "title") log.add({ type: "ai-title", aiTitle: "A title" });
  if (after === "progress") log.add({ type: "progress", data: { type: "agent_progress", message: log.lines.at(-1) } });
  if (after === "prompt") log.user(texts[0]);
  if (after === "skill") log.result(skill.id, texts[0], { commandName: "x", nested: { type: "progress" } });
  if (after === "compaction") log.add({ type: "system", subtype: "compact_boundary" });
  if (after === "notice") log.add({ attachment: { type: "queued_command", prompt: LOG_LIKE[3] }, type: "attachment" });
}

const replies = fc.array(reply, { maxLength: 4 });
const agent = fc.record({
  replies,
  report: words,
  named: fc.constantFrom(undefined, "haiku", "opus"),
  hasMeta: fc.boolean(),
  background: fc.boolean(),
});

/** What a session did, as data; `sessionOf` writes its logs. */
export const sessionPlan = fc.record({ replies, agents: fc.array(agent, { maxLength: 3 }) });

export function sessionOf(plan, cwd, id = "s") {
  const session = new Session({ id, cwd });
  for (const [index, { replies, report, named, hasMeta, background }] of plan.agents.entries()) {
    const ran = (log) => {
      log.prompt({ system: 90, tools: { Read: 50, mcp__a__b: 40 }, instructions: { "/CLAUDE.md": 70 } });
      for (const each of replies) write(log, each);
    };
    session.launch({
      id: `a${index}`,
      type: "reader",
      ran,
      report,
      background,
      call: { model: named },
      meta: hasMeta ? {} : null,
    });
  }
  for (const each of plan.replies) write(session.main, each);
  session.main.add({ type: "cost-state", totalCostUSD: 1 });
  return session;
}

/** Every path into a JSON value. */
export function pathsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])]);
}

export function withValueAt(value, [key, ...rest], replacement) {
  const copy = structuredClone(value);
  copy[key] = rest.length > 0 ? withValueAt(value[key], rest, replacement) : replacement;
  return copy;
}

export const ODD_VALUES = [
  undefined,
  null,
  true,
  -1,
  1.5,
  1e308,
  "",
  "__proto__",
  "\u001b[2J\n",
  [],
  [null],
  [[]],
  {},
  { type: 7 },
];
