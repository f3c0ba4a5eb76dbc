// What a long headless run prints.
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const MODEL = "claude-opus-5-6";

function* events(requests, resultChars) {
  const text = "The quick brown fox jumps over the lazy dog. ".repeat(resultChars / 45);
  const billed = { inputTokens: 0, cacheCreationInputTokens: 0, cacheReadInputTokens: 0, outputTokens: 0 };
  yield { type: "system", subtype: "init", cwd: "/srv/shop", model: MODEL, claude_code_version: "2.1.358" };
  for (let index = 0; index < requests; index++) {
    const id = String(index).padStart(24, "0");
    const read = 20_000 + (index % 150) * 900;
    const usage = {
      input_tokens: 3,
      cache_creation_input_tokens: 900,
      cache_read_input_tokens: read,
      output_tokens: 1,
    };
    billed.inputTokens += 3;
    billed.cacheCreationInputTokens += 900;
    billed.cacheReadInputTokens += read;
    billed.outputTokens += 200;
    const shared = { parent_tool_use_id: null, timestamp: new Date(1_790_000_000_000 + index * 3000).toISOString() };
    const call = { type: "tool_use", id: `toolu_${id}`, name: "Read", input: {} };
    const message = { id: `msg_${id}`, role: "assistant", model: MODEL, content: [call], stop_reason: null, usage };
    yield { type: "assistant", message, request_id: `req_${id}`, ...shared };
    const content = [{ tool_use_id: call.id, type: "tool_result", content: text }];
    yield { type: "user", message: { role: "user", content }, ...shared };
  }
  yield { type: "result", subtype: "success", modelUsage: { [MODEL]: billed } };
}

/** One event a line, or with `asArray` as the GitHub Action writes them. */
export function stream(path, { requests, resultChars, asArray = false }) {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "w");
  let count = 0;
  for (const fields of events(requests, resultChars)) {
    const event = { ...fields, session_id: "5f1c7a52-90b3-4d6f-8a21-5e0c9b7d3f10", uuid: `event-${count}` };
    const opening = count++ === 0 ? "[" : ",";
    writeFileSync(file, asArray ? `${opening}\n${JSON.stringify(event, null, 2)}` : `${JSON.stringify(event)}\n`);
  }
  if (asArray) writeFileSync(file, "\n]");
  closeSync(file);
  return path;
}
