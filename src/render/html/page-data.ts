import type { Digest } from "../../digest/digest.js";
import type { PointWorth } from "../../insight/limits/worth.js";
import type { Circumstances } from "../../results/basis.js";
import type { Layout } from "../../results/summariser.js";
import type { Document } from "../document.js";

/** What the page's script is given. It folds the digests itself; what takes the requests to say comes in words. */
export interface PageData {
  digests: Digest[];
  circumstances: Circumstances;
  pointWorth: PointWorth[];
  /** Whether a digest may be only a part of its session. */
  isCut: boolean;
  /** The period and the filters that the page was made with, if any. */
  scope?: string;
  /** The table that `--by` asked for. */
  layout?: Layout;
  /** It opens on its one session, and has no history above it. */
  isOneSession: boolean;
  details: SessionDetails[];
}

export interface SessionDetails {
  id: string;
  /** What `report` says of the session or the workflow. Absent when a period or a filter cut it further. */
  whole?: { headline: string; notes: Document; blocks: Document };
  agents: AgentDetails[];
}

export interface AgentDetails {
  id: string;
  headline: string;
  inheritsHistory: boolean;
  windowPoints?: number;
  windowPointsAreFloor?: boolean;
  requests: number;
  /** Not every request of a long run has one. */
  points: Point[];
  blocks: Document;
}

/** A request on the chart of an agent's context. */
export type Point = [
  number: number,
  time: number | null,
  tokens: number,
  cost: string,
  mark?: "miss" | "compaction",
  event?: string,
];
