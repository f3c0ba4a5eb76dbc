import { expect, test } from "vitest";
import { aggregate } from "../../src/aggregator/aggregate.js";
import { priceList } from "../../src/aggregator/prices.js";
import { NO_TOKENS, newRequest } from "../../src/model/request.js";
import { OPUS, SONNET } from "../support/logs.js";

test("the first prompt is startup, all the rest is work, and each model has its own sum", () => {
  const requests = [
    newRequest("1", OPUS, { ...NO_TOKENS, cacheWrite5m: 20_000, output: 1000 }, true),
    newRequest("2", SONNET, { ...NO_TOKENS, cacheRead: 100_000 }, true),
  ];
  const { startup, work, models } = aggregate({ requests, missingLogs: 0 }, priceList());

  expect(startup).toMatchObject({ cacheWrite5m: 20_000, output: 0, costUsd: expect.closeTo(0.1, 9) });
  expect(work).toMatchObject({ cacheRead: 100_000, output: 1000, costUsd: expect.closeTo(0.02 + 0.01, 9) });
  expect(models.map(({ id }) => id)).toEqual([OPUS, SONNET]);
});
