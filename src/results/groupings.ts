export const GROUPINGS = [
  "type",
  "model",
  "session",
  "agent",
  "workflow",
  "phase",
  "project",
  "branch",
  "source",
  "hour",
  "day",
  "week",
  "month",
  "verdict",
  "effort",
  "outcome",
] as const;

export type Grouping = (typeof GROUPINGS)[number];

export const TIME_GROUPINGS: readonly Grouping[] = ["hour", "day", "week", "month"];
/** Their rows are things, with a name and an id. The narrowest comes first. */
export const THING_GROUPINGS = ["agent", "workflow", "session"] as const;
