import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { fitTestOf } from "../../src/base/schemas.js";

const schema = z.object({
  a: z.nullish(z.string()),
  b: z.optional(z.boolean()),
  c: z.nullish(z.union([z.number(), z.array(z.nullish(z.object({ a: z.nullish(z.string()) })))])),
  d: z.optional(z.unknown()),
});

test("the quick test of a line agrees with zod's", () => {
  const fits = fitTestOf(schema);
  const values = [null, true, "text", 1, Number.POSITIVE_INFINITY];
  const value = fc.anything({
    key: fc.constantFrom("a", "b", "c", "d", "e"),
    values: values.map((each) => fc.constant(each)),
  });
  fc.assert(
    fc.property(value, (each) => {
      expect(fits(each)).toBe(schema.safeParse(each).success);
    }),
    { numRuns: 3000 },
  );
});

test("a schema that it cannot test is refused", () => {
  expect(() => fitTestOf(z.object({ a: z.date() }))).toThrow("date");
});
