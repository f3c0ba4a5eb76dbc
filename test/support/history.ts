// Histories whose sessions share requests, agents and workflow runs in every way that Claude Code leaves them.
import { join } from "node:path";
import fc from "fast-check";
import { sessionOf, sessionPlan } from "./arbitrary.js";
import { HAIKU, OPUS, Session, SONNET, START, Transcript } from "./logs.js";

const idOf = (number) => `${String(number + 1).repeat(8)}-0000-4000-8000-000000000000`;

/** A new session that begins with the lines of another, from `skipped` on. */
function copyOf(origin, id, marks, skipped = 0) {
  const copy = new Session({ id, cwd: origin.envelope.cwd, time: origin.main.time });
  copy.main.lines = origin.main.lines.slice(skipped).map((line) => ({ ...line, sessionId: id, ...marks }));
  if (skipped > 0) copy.main.lines[0].parentUuid = "line_gone";
  copy.main.user("SECRET-PROMPT").reply(OPUS, { write: 7000 });
  return copy;
}

function successorOf(origin, id) {
  const next = new Session({ id, cwd: origin.envelope.cwd, time: origin.main.time + 60_000 });
  next.main.reply(OPUS, { write: 3000 });
  return next;
}

/** Each makes a second session, under `id`, that is tied to `origin`. */
export const RELATIVES = {
  stranger: successorOf,
  branch: (origin, id) => copyOf(origin, id, { forkedFrom: { sessionId: origin.id } }),
  background: (origin, id) => copyOf(origin, id, { sessionKind: "bg" }),
  unmarkedCopy: (origin, id) => copyOf(origin, id, {}),
  copyOfTheEnd(origin, id) {
    origin.main.user("SECRET-PROMPT").reply(OPUS, { write: 9000 });
    return copyOf(origin, id, { sessionKind: "bg" }, origin.main.lines.length - 2);
  },
  agentGoesOn(origin, id) {
    const agent = origin.launch({ ran: [HAIKU], background: true });
    const next = successorOf(origin, id);
    const transcript = new Transcript({ ...next.envelope, agentId: agent.id }, next.main.time)
      .result("toolu_earlier", "SECRET-RESULT", {})
      .reply(HAIKU, { write: 50_000 });
    next.agents.set(agent.id, { id: agent.id, transcript });
    return next;
  },
  workflowGoesOn(origin, id) {
    const runId = `wf_${id.slice(0, 8)}`;
    const [, late] = origin.workflow("survey", [{ label: "early" }, { label: "late" }], runId);
    const next = successorOf(origin, id);
    for (const line of late.transcript.lines) line.sessionId = id;
    next.agents.set(late.id, origin.agents.get(late.id));
    origin.agents.delete(late.id);
    const runFile = `${origin.id}/workflows/${runId}.json`;
    next.sideFiles[`${id}/workflows/${runId}.json`] = origin.sideFiles[runFile];
    delete origin.sideFiles[runFile];
    return next;
  },
};

export const historyPlan = fc.record({
  first: sessionPlan,
  later: fc.array(
    fc.record({ relation: fc.constantFrom(...Object.keys(RELATIVES)), of: fc.nat(), hasMoved: fc.boolean() }),
    { minLength: 1, maxLength: 3 },
  ),
});

/** Writes the history, and returns its sessions' ids. One that has moved lies in another project's log folder. */
export function writeHistory(home, { first, later }) {
  const sessions = [sessionOf(first, home.project, idOf(0))];
  sessions[0].main.user("SECRET-PROMPT").reply(OPUS, { write: 5000 });
  for (const { relation, of } of later) {
    sessions.push(RELATIVES[relation](sessions[of % sessions.length], idOf(sessions.length)));
  }
  for (const [index, session] of sessions.entries()) {
    home.save(session, later[index - 1]?.hasMoved ? join(home.projects, "-srv-depot") : home.logs);
  }
  return sessions.map(({ id }) => id);
}

/** A session whose background agent goes on in its successor's folder. Neither is written yet. */
export function clearedWithAgent(home, meta) {
  const first = home.session({ id: "first" });
  first.launch({ id: "a1", background: true });
  const second = home.session({ id: "second", time: START + 60_000 });
  second.main.reply(SONNET);
  const transcript = new Transcript({ ...second.envelope, agentId: "a1" }, START + 70_000);
  transcript.result("toolu_read", "ok").reply(OPUS, { input: 500_000 });
  second.agents.set("a1", { id: "a1", transcript, meta });
  return { first, second };
}
