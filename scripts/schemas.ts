import { toJSONSchema } from "zod/mini";
import { launchRecordSchema } from "../src/inputs/records/launches.js";
import { savedSessionSchema } from "../src/inputs/saved/format.js";
import { priceFileSchema, userConfigSchema } from "../src/model/policy-schema.js";
import { recordLineSchema } from "../src/model/record-schema.js";
import { reportSchema } from "../src/model/report-schema.js";

export const jsonSchemas = {
  // As input, an object stays open: a later release may add fields.
  report: toJSONSchema(reportSchema, { io: "input", reused: "ref" }),
  config: toJSONSchema(userConfigSchema),
  "saved-session": toJSONSchema(savedSessionSchema, { io: "input", reused: "ref" }),
  "launch-record": toJSONSchema(launchRecordSchema, { io: "input", reused: "ref" }),
  record: toJSONSchema(recordLineSchema, { io: "input", reused: "ref" }),
  prices: toJSONSchema(priceFileSchema),
};
