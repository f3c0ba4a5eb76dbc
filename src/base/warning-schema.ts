import * as z from "zod/mini";

export const warningSchema = z.object({
  kind: z.enum([
    "unreadable-lines",
    "unreadable-file",
    "unreadable-folder",
    "unreadable-saved",
    "unreadable-meta",
    "unreadable-config",
    "unreadable-policy",
    "unreadable-records",
    "unknown-lifetimes",
    "ignored-settings",
    "doubtful-name",
    "doubtful-type",
    "no-such-type",
    "no-such-model",
    "no-such-branch",
    "torn-record",
    "unfinished-run",
    "estimated-prompts",
    "no-usage",
    "bad-counts",
    "bad-timestamps",
    "missing-transcript",
    "agents-in-main",
    "missing-origin",
    "counted-elsewhere",
    "parent-loop",
    "undated-requests",
    "unforwarded-replies",
    "unprinted-workflow",
    "no-start",
    "no-result",
    "only-result",
    "resumed-run",
    "may-hold-earlier",
    "other-output",
  ]),
  count: z.number(),
  file: z.nullable(z.string()),
  /** A reason, a build or an id, by kind. */
  detail: z.nullable(z.string()),
  /** True when spend may be missing from the totals because of it. */
  lowersTotal: z.boolean(),
});

export type Warning = z.infer<typeof warningSchema>;
