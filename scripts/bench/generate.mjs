// Logs of sizes and shapes that no corpus has.
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

let clock = Date.parse("2026-09-01T09:00:00Z");

function line(envelope, fields) {
  clock += 1500;
  return `${JSON.stringify({ parentUuid: null, ...fields, uuid: randomUUID(), timestamp: new Date(clock).toISOString(), ...envelope })}\n`;
}

export function reply(envelope, id, { context = 20_000, tool = { name: "Read", input: {} } } = {}) {
  const usage = {
    input_tokens: 3,
    cache_creation_input_tokens: 900,
    cache_read_input_tokens: context,
    output_tokens: 200,
  };
  const content = [{ type: "tool_use", id: `toolu_${id}`, ...tool }];
  const message = {
    model: "claude-opus-5-6",
    id: `msg_${id}`,
    role: "assistant",
    content,
    stop_reason: "tool_use",
    usage,
  };
  return line(envelope, { message, requestId: `req_${id}`, type: "assistant" });
}

const prompt = (envelope) => line(envelope, { type: "user", message: { role: "user", content: "Go on." } });
const result = (envelope, id, text, toolUseResult) =>
  line(envelope, {
    type: "user",
    message: { role: "user", content: [{ tool_use_id: `toolu_${id}`, type: "tool_result", content: text }] },
    toolUseResult,
  });
const newId = () => randomUUID().replaceAll("-", "").slice(0, 24);

function transcript(path, envelope, requests, resultChars, launches = []) {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "w");
  const text = "The quick brown fox jumps over the lazy dog. ".repeat(resultChars / 45);
  writeFileSync(file, prompt(envelope));
  for (const agentId of launches) {
    const tool = { name: "Agent", input: { prompt: "Go on.", model: "opus" } };
    writeFileSync(
      file,
      reply(envelope, agentId, { tool }) + result(envelope, agentId, "Done.", { status: "completed", agentId }),
    );
  }
  for (let index = 0; index < requests; index++) {
    const id = newId();
    writeFileSync(file, reply(envelope, id, { context: 20_000 + (index % 150) * 900 }) + result(envelope, id, text));
  }
  closeSync(file);
}

/** Returns the session's path without its extension. */
export function session(folder, { requests, agents, agentRequests = 10, resultChars = 0 }) {
  const envelope = { cwd: "/srv/shop", sessionId: randomUUID(), version: "2.1.358", gitBranch: "main" };
  const path = join(folder, envelope.sessionId);
  const ids = Array.from({ length: agents }, () => `a${newId().slice(8)}`);
  transcript(`${path}.jsonl`, envelope, requests, resultChars, ids);
  for (const agentId of ids) {
    const agent = join(path, "subagents", `agent-${agentId}`);
    transcript(`${agent}.jsonl`, { ...envelope, agentId }, agentRequests, resultChars);
    writeFileSync(
      `${agent}.meta.json`,
      JSON.stringify({ agentType: "general-purpose", toolUseId: `toolu_${agentId}` }),
    );
  }
  return path;
}

export function forks(folder, count) {
  const [origin, ids] = [randomUUID(), Array.from({ length: 20 }, newId)];
  mkdirSync(folder, { recursive: true });
  for (const sessionId of [origin, ...Array.from({ length: count }, () => randomUUID())]) {
    const copied = { sessionId, forkedFrom: sessionId === origin ? undefined : { sessionId: origin } };
    writeFileSync(
      join(folder, `${sessionId}.jsonl`),
      [...ids.map((id) => reply(copied, id)), reply({ sessionId }, newId())].join(""),
    );
  }
  return folder;
}

/** Copies of saved sessions, each round under ids of its own. */
export function saved(folder, texts, count) {
  for (let index = 0; index < count; index++) {
    const round = Math.floor(index / texts.length)
      .toString(16)
      .padStart(4, "0");
    const text = texts[index % texts.length]
      .replace(/\b([0-9a-f]{8}-[0-9a-f]{4})-[0-9a-f]{4}(?=-[0-9a-f]{4}-)/g, `$1-${round}`)
      .replace(/"msg_/g, `"msg_${round}`);
    mkdirSync(join(folder, round), { recursive: true });
    writeFileSync(join(folder, round, `${/"id":"([^"]+)"/.exec(text)[1]}.0.subcost.json`), text);
  }
  return folder;
}
