import { toJSONSchema } from "zod/mini";
import { priceFileSchema, userConfigSchema } from "../src/config/user-config-schema.js";
import { reportSchema } from "../src/results/schema.js";

export const jsonSchemas = {
  // As input, an object stays open: a later release may add fields.
  report: toJSONSchema(reportSchema, { io: "input", reused: "ref" }),
  config: toJSONSchema(userConfigSchema),
  prices: toJSONSchema(priceFileSchema),
};
