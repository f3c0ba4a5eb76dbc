import { describe, expect, test } from "vitest";
import { LIST_PRICES } from "../../src/aggregator/prices.js";
import { Home } from "../support/home.js";
import { HAIKU, OPUS, SONNET, usage } from "../support/logs.js";

const MILLION = 1_000_000;
const nothing = { input: 0, output: 0 };

async function priced(model, counts, { day = "2026-12-01", prices } = {}) {
  const home = new Home();
  const session = home.session({ time: Date.parse(day) - 2000 });
  session.main.reply(model, { ...nothing, ...counts });
  return (await home.save(session).report({ prices })).sessions[0];
}

test.each([
  [
    "each kind at its own rate",
    OPUS,
    { input: MILLION, write: MILLION, write1h: MILLION, read: MILLION, output: MILLION },
    37.2,
  ],
  ["writes with no split as five-minute ones", OPUS, { write: MILLION, cache_creation: null }, 5],
  ["the split when the sum is 0", OPUS, { write1h: MILLION, cache_creation_input_tokens: 0 }, 8],
  ["no more one-hour writes than writes", OPUS, { write1h: 2 * MILLION, cache_creation_input_tokens: MILLION }, 8],
  ["fast mode", OPUS, { output: MILLION, speed: "fast" }, 40],
  ["fast mode where the model has none", SONNET, { output: MILLION, speed: "fast" }, 10],
  ["a prompt at the long-prompt limit", HAIKU, { input: 100_000, output: MILLION }, 0.51],
  ["a prompt past it, for every token", HAIKU, { input: 100_000, read: 100_000, output: MILLION }, 2.555],
  ["inference in the US", OPUS, { output: MILLION, inference_geo: "us" }, 22],
  [
    "a batch, but not its searches",
    OPUS,
    { output: MILLION, service_tier: "batch", server_tool_use: { web_search_requests: 3 } },
    10.03,
  ],
  ["Bedrock's spelling", "global.anthropic.claude-haiku-4-5-20251001-v1:0", { output: MILLION }, 5],
  ["Vertex's spelling", "claude-haiku-4-5@20251001", { output: MILLION }, 5],
  ["a long context", `${OPUS}[1m]`, { output: MILLION }, 20],
])("prices %s", async (_, model, counts, usd) => {
  expect((await priced(model, counts)).total.costUsd).toBeCloseTo(usd, 9);
});

test.each([
  ["2026-10-06T23:59:59Z", 0.2],
  ["2026-10-07T00:00:00Z", 0.1],
])("takes the price of the request's day: %s", async (day, usd) => {
  expect((await priced("claude-sonnet-5-5", { read: MILLION }, { day })).total.costUsd).toBeCloseTo(usd, 9);
});

test.each(["claude-opus-9", "anthropic/claude-sonnet-4.5", "acme-coder", "constructor"])(
  "has no price for %s",
  async (model) => {
    expect((await priced(model, { output: 500 })).total).toMatchObject({
      costUsd: 0,
      output: 500,
      unpricedRequests: 1,
    });
  },
);

describe("further billed work", () => {
  const step = (type, counts, model) => ({ type, model, ...usage({ ...nothing, ...counts }) });
  const byModel = (session) =>
    Object.fromEntries(session.models.map((m) => [m.id, [m.requests, +m.costUsd.toFixed(9)]]));

  test("of an advisor is added at its own model, never fast, and is no request", async () => {
    const iterations = [
      step("message", { output: MILLION }),
      step("advisor_message", { output: MILLION }, "claude-opus-5"),
    ];
    const session = await priced(OPUS, { output: MILLION, speed: "fast", iterations });
    expect(byModel(session)).toEqual({ [OPUS]: [1, 40], "claude-opus-5": [0, 25] });
  });

  test("of a compaction is added at the request's model", async () => {
    const iterations = [step("compaction", { input: MILLION }), step("message", { output: MILLION })];
    expect(byModel(await priced(OPUS, { output: MILLION, iterations }))).toEqual({ [OPUS]: [1, 24] });
  });

  test.each([
    [MILLION, { [SONNET]: [1, 10], [OPUS]: [0, 24] }],
    [0, { [SONNET]: [1, 10] }],
  ])("of a declined attempt is added only if it has output: %i", async (output, expected) => {
    const iterations = [
      step("message", { input: MILLION, output }, OPUS),
      step("fallback_message", { output: MILLION }, SONNET),
    ];
    expect(byModel(await priced(SONNET, { output: MILLION, iterations }))).toEqual(expected);
  });

  test("in steps takes the long-prompt test step by step", async () => {
    const iterations = [step("message", { input: 60_000 }), step("message", { input: 60_000 })];
    expect((await priced(HAIKU, { input: 120_000, iterations })).total.costUsd).toBeCloseTo(0.012, 9);
  });

  test("on a model with no price marks the request", async () => {
    const iterations = [step("advisor_message", { output: 9 }, "acme-coder")];
    expect((await priced(OPUS, { output: MILLION, iterations })).total).toMatchObject({
      costUsd: 20,
      unpricedRequests: 1,
    });
  });
});

describe("a user's prices", () => {
  const rates = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 3 };

  test.each([
    ["add a model", "acme-coder", { models: { "acme-coder": rates } }, 3],
    [
      "replace one in every spelling",
      "eu.anthropic.claude-haiku-4-5-20251001-v1:0",
      { models: { "claude-haiku-4-5": rates } },
      3,
    ],
    ["multiply", OPUS, { multiplier: 1.1 }, 22],
  ])("%s", async (_, model, prices, usd) => {
    expect((await priced(model, { output: MILLION }, { prices })).total.costUsd).toBeCloseTo(usd, 9);
  });
});

test("a multiplier applies to web searches too", async () => {
  const counts = { input: 0, output: 0, server_tool_use: { web_search_requests: 100 } };
  expect((await priced(OPUS, counts, { prices: { multiplier: 2 } })).total.costUsd).toBeCloseTo(2, 9);
});

test("no id stands twice in the price table, and its periods run oldest first", () => {
  const ids = LIST_PRICES.flatMap((price) => price.ids);
  expect(new Set(ids).size).toBe(ids.length);
  for (const { periods = [] } of LIST_PRICES) {
    expect(periods.map(({ before }) => before)).toEqual(periods.map(({ before }) => before).sort());
  }
});
