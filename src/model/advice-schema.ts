import * as z from "zod/mini";

/** Estimated tokens. The five figures add up to the startup prompt, and so do the parts. */
export const anatomySchema = z.object({
  system: z.number(),
  tools: z.number(),
  mcpTools: z.number(),
  instructions: z.number(),
  other: z.number(),
  parts: z.array(
    z.object({
      kind: z.enum(["system", "tools", "mcpTools", "instructions", "listing", "task", "unattributed"]),
      /** An MCP server, a file's path or a listing's type. */
      name: z.nullable(z.string()),
      tokens: z.number(),
    }),
  ),
});

export const toolUseSchema = z.object({
  /** Null when the build does not log them. */
  given: z.nullable(z.array(z.string())),
  used: z.array(z.string()),
  /** Estimated. */
  unusedTokens: z.nullable(z.number()),
});

/** Estimated: what the parent paid to carry an agent's answer. */
export const handBackSchema = z.object({
  tokens: z.number(),
  costUsd: z.number(),
  /** The parent's requests that held it. */
  carriedBy: z.number(),
  isUnpriced: z.boolean(),
});

/** Estimated: what the subagents would cost under each cache lifetime. */
export const whatIfSchema = z.object({
  cache5mUsd: z.number(),
  cache1hUsd: z.number(),
  inUse: z.enum(["5m", "1h", "mixed"]),
  /** Whether the replay of the lifetimes in use comes close to the real cost. */
  isReliable: z.boolean(),
  /** What one hour would have added, when the answer is surely to keep five minutes. */
  hourExtraUsd: z.optional(z.number()),
});

export const clientDifferenceSchema = z.object({
  /** Claude Code's figure less subcost's. */
  usd: z.number(),
  reasons: z.array(
    z.enum([
      "unlogged-calls",
      "includes-origin",
      "placeholders",
      "missing-logs",
      "unknown-model",
      "served-other",
      "billing-rules",
      "custom-prices",
      "written-earlier",
    ]),
  ),
});

const fixSchema = z.object({
  action: z.enum(["create", "add-field", "add-setting", "add-variable", "append", "replace", "edit-script", "none"]),
  /** For `edit-script`, the workflow's name. Empty for `none`, which is a change of habit. */
  file: z.string(),
  /** The project is not on this machine, and `file` is relative to it. */
  isElsewhere: z.optional(z.literal(true)),
  line: z.nullable(z.number()),
  text: z.string(),
});

const common = {
  /** Null when it concerns several types. */
  type: z.nullable(z.string()),
  runs: z.number(),
  /** Estimated, with the findings fixed and the advice of the kinds listed before this one already taken. */
  savingUsd: z.number(),
  /** The first of `places`. */
  fix: fixSchema,
  /** Every edit that the change takes, the largest saving first. Empty for a change of habit. */
  places: z.array(z.extend(fixSchema, { savingUsd: z.number() })),
  /** Up to ten of the sessions behind it, largest first, each with its part of the saving or, where that is 0, of the cost. */
  sessions: z.array(z.object({ id: z.string(), usd: z.number() })),
  sessionCount: z.number(),
  /** Whose sessions they are, as `save --source` labelled them. The largest part comes first. */
  sources: z.optional(z.array(z.string())),
};

/** Why there is no advice where much is at stake. Its `savingUsd` is 0. */
const withheldSchema = z.object({
  kind: z.literal("withheld"),
  ...common,
  about: z.enum(["cache-lifetime", "compact", "breaks"]),
  reason: z.enum(["replay-off", "costs-more", "long-replies"]),
  /** What the expired caches cost. For `replay-off`, the saving that cannot be trusted. */
  stakeUsd: z.number(),
});

/** Of the five-hour window, where readings show what a point is worth on each model. It can be negative. */
const savingPoints = z.optional(z.number());

export const adviceSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("model"),
    ...common,
    types: z.array(z.string()),
    ran: z.array(z.string()),
    costUsd: z.number(),
    suggested: z.string(),
    savingPoints,
    options: z.array(z.object({ name: z.string(), model: z.string(), costUsd: z.number() })),
  }),
  z.object({ kind: z.literal("cache-lifetime"), ...common, lifetime: z.enum(["5m", "1h"]), costUsd: z.number() }),
  z.object({
    kind: z.literal("tools"),
    ...common,
    given: z.number(),
    used: z.array(z.string()),
    tokens: z.number(),
    /** `savingUsd` gives each session its own list. Where they differ, this is what the one list in `fix` saves. */
    sharedListUsd: z.optional(z.number()),
  }),
  z.object({ kind: z.literal("claude-md"), ...common, tokens: z.number(), share: z.number() }),
  z.object({
    kind: z.literal("hand-back"),
    ...common,
    tokens: z.number(),
    costUsd: z.number(),
    needsWriteTool: z.boolean(),
  }),
  z.object({ kind: z.literal("batch"), ...common, startupUsd: z.number(), workUsd: z.number() }),
  z.object({
    kind: z.literal("compact"),
    ...common,
    window: z.number(),
    compactions: z.number(),
    largestPrompt: z.number(),
    costUsd: z.number(),
    options: z.array(z.object({ window: z.number(), savingUsd: z.number(), compactions: z.number() })),
  }),
  z.object({ kind: z.literal("breaks"), ...common, costUsd: z.number(), breaks: z.number(), tokens: z.number() }),
  z.object({
    kind: z.literal("main-model"),
    ...common,
    ran: z.array(z.string()),
    /** What the earlier kinds leave of the main conversation's cost. */
    costUsd: z.number(),
    suggested: z.string(),
    savingPoints,
    model: z.string(),
  }),
  /** Its `savingUsd` is 0: none is guessed. */
  z.object({
    kind: z.literal("tool-results"),
    ...common,
    part: z.string(),
    costUsd: z.number(),
    calls: z.number(),
    tokens: z.number(),
  }),
  /** For a cause that the API logged. Its `savingUsd` is 0 too. */
  z.object({ kind: z.literal("cache-misses"), ...common, part: z.string(), costUsd: z.number() }),
  withheldSchema,
]);

export type Anatomy = z.infer<typeof anatomySchema>;
export type ToolUse = z.infer<typeof toolUseSchema>;
export type HandBack = z.infer<typeof handBackSchema>;
export type WhatIf = z.infer<typeof whatIfSchema>;
export type ClientDifference = z.infer<typeof clientDifferenceSchema>;
export type Fix = z.infer<typeof fixSchema>;
export type Withheld = z.infer<typeof withheldSchema>;
export type Advice = z.infer<typeof adviceSchema>;
