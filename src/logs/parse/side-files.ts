import * as z from "zod/mini";
import { MEGABYTE, readSmallFile } from "../../base/files.js";
import { parseObject } from "../../base/json.js";
import { compiledWhenHot, flag, lenient, text } from "../../base/lenient.js";

/** A workflow's file holds its script and previews of every result. */
const LARGEST_FILE = 64 * MEGABYTE;

export const metaSchema = z.object({
  agentType: text,
  description: text,
  name: text,
  toolUseId: text,
  parentAgentId: text,
  spawnDepth: lenient(z.number()),
  model: text,
  effort: text,
  modelNotNamed: flag,
  isBuiltIn: flag,
  isFork: flag,
  inWorkflowRun: flag,
  finished: flag,
});

/** Names and endings only: the script and the previews are prompt text. */
export const workflowSchema = z.object({
  runId: text,
  workflowName: text,
  status: text,
  workflowProgress: lenient(z.array(lenient(z.object({ agentId: text, label: text, phaseTitle: text, state: text })))),
});

export type Meta = z.infer<typeof metaSchema>;
export type WorkflowRun = z.infer<typeof workflowSchema>;

const hotMetaSchema = compiledWhenHot(metaSchema);

function readObject(path: string, limit?: number): object | undefined {
  const file = readSmallFile(path, limit);
  const value = file ? parseObject(file.text) : undefined;
  if (file && !value) throw new Error("it is not a JSON object");
  return value;
}

/** Undefined when there is no such file; throws when it cannot be read. */
export function readMeta(path: string): Meta | undefined {
  const value = readObject(path);
  return value && hotMetaSchema().parse(value);
}

export function readWorkflow(path: string): WorkflowRun | undefined {
  const value = readObject(path, LARGEST_FILE);
  return value && workflowSchema.parse(value);
}
