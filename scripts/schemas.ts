import { toJSONSchema } from "zod/mini";
import { priceFileSchema, userConfigSchema } from "../src/config/user-config-schema.js";
import { recordLineSchema } from "../src/logs/record/schema.js";
import { reportSchema } from "../src/results/schema.js";
import { launchRecordSchema } from "../src/store/launch-records.js";
import { savedSessionSchema } from "../src/store/saved-schema.js";

export const jsonSchemas = {
  // As input, an object stays open: a later release may add fields.
  report: toJSONSchema(reportSchema, { io: "input", reused: "ref" }),
  config: toJSONSchema(userConfigSchema),
  "saved-session": toJSONSchema(savedSessionSchema, { io: "input", reused: "ref" }),
  "launch-record": toJSONSchema(launchRecordSchema, { io: "input", reused: "ref" }),
  record: toJSONSchema(recordLineSchema, { io: "input", reused: "ref" }),
  prices: toJSONSchema(priceFileSchema),
};
