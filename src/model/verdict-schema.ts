import * as z from "zod/mini";
import { CAUSES, VERDICTS } from "./verdicts.js";
import { WARNING_TRAITS } from "./warning.js";

export const warningSchema = z.object({
  kind: z.enum(Object.keys(WARNING_TRAITS) as (keyof typeof WARNING_TRAITS)[]),
  count: z.number(),
  file: z.nullable(z.string()),
  /** A reason, a build or an id, by kind. */
  detail: z.nullable(z.string()),
  /** True when spend may be missing from the totals because of it. */
  lowersTotal: z.boolean(),
});

export type Warning = z.infer<typeof warningSchema>;

const sourceSchema = z.enum(["hook", "call", "definition", "env", "built-in", "parent"]);
const verdictSchema = z.enum(VERDICTS);
const causeSchema = z.enum(CAUSES);

export const checkSchema = z.object({
  verdict: verdictSchema,
  /** The name as written, in lower case, or the default's model. */
  expected: z.nullable(z.string()),
  source: z.nullable(sourceSchema),
  cause: z.nullable(causeSchema),
  /** Present when it rests on what subcost's hook recorded at the launch, and not on today's files. */
  recordedAtLaunch: z.optional(z.literal(true)),
  /** Present when the hook that overrode the model was subcost's own guard, which is nothing that went wrong. */
  byGuard: z.optional(z.literal(true)),
});

export const policyCheckSchema = z.object({ expected: z.string(), met: z.boolean() });

/** The verdict and the user's expectation in one: what the table shows under Expected. */
export const fitSchema = z.object({
  /** `named` and `expected` are met: the first a name in a call or a file, the second only the user's expectation. */
  state: z.enum(["wrong", "corrected", "named", "expected", "unnamed", "unknown"]),
  expected: z.nullable(z.string()),
  /** Why it is `unknown`. */
  cause: z.optional(causeSchema),
});

const locationSchema = z.object({ file: z.string(), line: z.nullable(z.number()) });

/** One source of a model or an effort level, and what it says. */
const rungSchema = z.object({
  source: sourceSchema,
  /** Null when it says nothing. */
  value: z.nullable(z.string()),
  /** The variable or the field, where the source has more than one. */
  key: z.nullable(z.string()),
  location: z.nullable(locationSchema),
});

export const ladderSchema = z.array(z.extend(rungSchema, { won: z.boolean() }));

export const findingSchema = z.object({
  subject: z.enum(["model", "effort", "policy", "skill"]),
  /** For the subject `skill`: its name, where the log has it. */
  skill: z.optional(z.string()),
  verdict: verdictSchema,
  cause: z.nullable(causeSchema),
  type: z.nullable(z.string()),
  recordedAtLaunch: z.optional(z.literal(true)),
  /** Present for agents that a workflow's script launched. */
  inWorkflow: z.optional(z.literal(true)),
  /** For an `unknown` that points to a breach: what the verdict would be if its evidence held. */
  suspected: z.optional(z.object({ verdict: verdictSchema, cause: z.nullable(causeSchema) })),
  /** For an expectation that is written under a near miss of the type's name: that name. */
  writtenAs: z.optional(z.string()),
  agentIds: z.array(z.string()),
  /** Whose agents they are, of those in sessions that `save --source` labelled. */
  sources: z.optional(z.array(z.object({ source: z.string(), agents: z.number() }))),
  /** What was asked for, and where. For `overridden`, the name that lost. */
  named: z.nullable(rungSchema),
  /** The setting or file that brought it about, or that may have. */
  culprit: z.nullable(rungSchema),
  /** The model that the name stood for, where it is no model's name itself. */
  meant: z.nullable(z.string()),
  /** The models, or effort levels, that ran. */
  ran: z.array(z.string()),
  /** Estimated: what ran, less the same tokens on the named model. Negative when it was cheaper. */
  extraCost: z.nullable(z.object({ usd: z.number(), comparedWith: z.string() })),
});

export type NamedBy = z.infer<typeof sourceSchema>;
export type Check = z.infer<typeof checkSchema>;
export type Fit = z.infer<typeof fitSchema>;
export type PolicyCheck = z.infer<typeof policyCheckSchema>;
export type Location = z.infer<typeof locationSchema>;
export type RungView = z.infer<typeof rungSchema>;
export type LadderView = z.infer<typeof ladderSchema>;
export type Finding = z.infer<typeof findingSchema>;

/** What the guard did about a launch or an agent that broke the policy. */
export const guardActionSchema = z.object({
  action: z.enum(["warned", "corrected", "refused", "ended"]),
  rule: z.enum(["expect", "maxAgents", "maxCost", "maxAgentCost", "maxLimitPercent"]),
  /** The call for a launch, or the agent. */
  subjectId: z.string(),
  type: z.nullable(z.string()),
  /** For `expect`: the model that it would have run on, or ran on. */
  model: z.optional(z.string()),
  /** The policy's value: models with commas between them, or a number. */
  limit: z.union([z.string(), z.number()]),
  /** What was held against that number. For `expect`, 0 says that no request went to the model. */
  actual: z.optional(z.number()),
  /** For a cost: it holds another vendor's list prices. */
  isEstimate: z.optional(z.boolean()),
  /** For `maxLimitPercent`: the kind of the window. */
  window: z.optional(z.string()),
  /** Where the rule is written. Absent for a flag. */
  location: z.optional(locationSchema),
});
export type GuardAction = z.infer<typeof guardActionSchema>;
