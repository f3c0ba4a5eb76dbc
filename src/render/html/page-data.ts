import type { Document, Table } from "../document.js";

// What the page's script is given. Every word and figure is ready: the script only lays them out.

/** A labelled bar. Its length is a share of the longest. */
export interface Bar {
  label: string;
  text: string;
  length: number;
  link?: string;
}

export interface Timeline {
  /** Positions are percentages of the width. */
  ticks: { at: number; label: string }[];
  /** Where idle time has been folded away. */
  folds: { at: number; label: string }[];
  rows: { label: string; link: string; from: number; to: number; text: string; colour: number; isWrong?: boolean }[];
  /** The models, in the order of their colours. */
  legend: string[];
}

export interface ContextChart {
  /** The label of the largest prompt. */
  top: string;
  /** A request's number, its prompt as a percentage of the largest, its words, and what marks it. */
  points: [number: number, height: number, text: string, mark?: "miss" | "compaction"][];
  note?: string;
}

interface View {
  /** For the tab and the trail of links. */
  name: string;
  headline: string;
  facts: string;
  breakdown: Bar[];
  caveat: string;
}

export interface AgentView extends View {
  context: ContextChart;
  details: Document;
}

export interface SessionView extends View {
  above: Document;
  timeline?: Timeline;
  below: Document;
  /** By id. One that was left out has none. */
  agents: [id: string, view: AgentView][];
}

export interface HistoryView extends View {
  days: Bar[];
  advice: Document;
  sessions: Table;
  /** For each row of `sessions`. */
  sessionDays: string[][];
  below: Document;
}

export interface PageData {
  /** Absent for a page of one session. */
  history?: HistoryView;
  sessions: [id: string, view: SessionView][];
  /** What was left out to keep the page small, if anything was. */
  omission?: string;
}

export const linkTo = {
  history: "#/",
  day: (day: string): string => `#/day/${day}`,
  session: (id: string): string => `#/session/${encodeURIComponent(id.toWellFormed())}`,
  agent: (sessionId: string, id: string): string =>
    `${linkTo.session(sessionId)}/agent/${encodeURIComponent(id.toWellFormed())}`,
};
