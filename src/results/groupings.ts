export const GROUPINGS = ["type", "model", "session", "project", "branch", "day", "verdict"] as const;

export type Grouping = (typeof GROUPINGS)[number];
