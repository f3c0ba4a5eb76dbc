import { expect, test } from "vitest";
import { initialState } from "../../src/reader/facts.js";
import { TranscriptReader } from "../../src/reader/transcript-reader.js";
import { HAIKU, Transcript, toolUse } from "../support/logs.js";

test("the lines of one reply are one request, with the last line's count", () => {
  const blocks = [{ type: "text", text: "Reading." }, toolUse("Read")];
  const { lines } = new Transcript({ sessionId: "s" })
    .user("Go.")
    .reply(HAIKU, { write: 5000, output: 80 }, { blocks });
  const state = initialState();
  const reader = new TranscriptReader(state);
  for (const line of lines) reader.add(line);

  expect(lines).toHaveLength(3);
  expect(state.facts.requests).toMatchObject([
    { model: HAIKU, tokens: { cacheWrite5m: 5000, output: 80 }, tools: ["Read"] },
  ]);
});
