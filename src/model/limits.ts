/** How much of a subscription's window was used at some moment. Times are in milliseconds. */
export interface LimitReading {
  time: number;
  kind: string;
  percent: number;
  resetsAt: number | null;
}

/** A request that a limit turned down. */
export interface LimitHit {
  time: number;
  /** `five_hour`, `seven_day`, `spend`, `rate` (a plain 429) or Claude Code's own word. `unknown` in an old saving. */
  kind: string;
  resetsAt: number | null;
}
