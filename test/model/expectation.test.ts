import { expect, test } from "vitest";
import { doubtsAbout, meetsExpectation, readExpectation, replacementsFor } from "../../src/model/expectation.js";
import { HAIKU, OPUS, SONNET } from "../support/logs.js";

const ARN = "arn:aws:bedrock:us-east-1:1:application-inference-profile/x";
const remapped = (remaps) => ({ remaps: new Map(Object.entries(remaps)) });

test.each([
  ["Opus 5.6", ["claude-opus-5-6"]],
  ["Claude Sonnet 4.5, haiku-4-5,", ["claude-sonnet-4-5", "claude-haiku-4-5"]],
  ["Claude 3.5 Haiku", ["claude-haiku-3-5"]],
  ["Claude Opus", ["opus"]],
  ["! Opus, !haiko", ["!opus", "!haiku"]],
  ["sonnet[1m],my-gateway/glm-4.6", ["sonnet[1m]", "my-gateway/glm-4.6"]],
])("%s is read as %j", (written, names) => {
  expect(readExpectation(written)).toEqual(names);
});

test("a slip, a stray word and a phrase are doubted, and no provider's id is", () => {
  expect(doubtsAbout(["haiko", "cheap", "the cheap one", "claude-haiko-4-5"]).map(({ meant }) => meant)).toEqual([
    "haiku",
    null,
    null,
    null,
  ]);
  expect(doubtsAbout(["Opus 5.6", "!opus", "inherit", "sonnet[1m]", "gpt-5", ARN, OPUS])).toEqual([]);
});

test.each([
  [OPUS, "!opus", {}, false],
  [SONNET, "!opus", {}, true],
  ["gpt-5", "!opus", {}, true],
  ["claude-opus-4-1", "opus,!opus-4-1", {}, false],
  [OPUS, "opus,!opus-4-1", {}, true],
  [OPUS, "inherit", { parentModels: [OPUS] }, true],
  [OPUS, "inherit,!opus", { parentModels: [OPUS] }, false],
  [OPUS, "!inherit", { parentModels: [OPUS] }, false],
  [OPUS, "inherit", {}, undefined],
  [HAIKU, "inherit,haiku", {}, true],
  [OPUS, "the cheap one", {}, undefined],
  [ARN, "!opus", {}, undefined],
  [ARN, "!opus", remapped({ opus: ARN }), false],
  [ARN, "!opus", remapped({ haiku: ARN }), true],
  ["glm-4.6", "!opus", remapped({ opus: "glm-4.6", sonnet: "glm-4.6" }), true],
  ["glm-4.6", "haiku", remapped({ haiku: "glm-4.6" }), true],
  [OPUS, "haiku", remapped({ haiku: OPUS }), false],
  [SONNET, "!opus", remapped({ opus: SONNET }), true],
])("%s against %s with %o: %s", (model, written, around, isMet) => {
  expect(meetsExpectation(model, readExpectation(written), around)).toBe(isMet);
});

test.each([
  [OPUS, "!opus", {}, ["sonnet", "haiku"]],
  [OPUS, "!opus,!sonnet", {}, ["haiku"]],
  ["claude-fable-5", "!fable", {}, ["opus", "sonnet", "haiku"]],
  [HAIKU, "!haiku", {}, []],
  [OPUS, "haiku,sonnet,!opus", {}, ["haiku", "sonnet"]],
  [OPUS, "inherit", { parentModels: [SONNET] }, [SONNET]],
  [OPUS, "!opus", remapped({ sonnet: OPUS }), ["haiku"]],
])("fix moves %s, under %s with %o, to %j", (model, written, around, names) => {
  expect(replacementsFor(model, readExpectation(written), around).map(({ name }) => name)).toEqual(names);
});
