import { flatMap } from "../../base/lists.js";
import type { Call, Notice } from "../../model/facts-schema.js";
import type { AgentLog, Outcome } from "../../model/session.js";
import type { WorkflowRun } from "../parse/side-files.js";
import type { Joined } from "./join.js";

/** An agent with no logged ending that has been silent for longer is not taken to be at work. */
const LONGEST_SILENCE_MS = 15 * 60_000;

export interface WorkflowStep {
  run: WorkflowRun;
  label?: string;
  phaseTitle?: string;
  state?: string;
}

interface LoggedEndings {
  call?: Call;
  /** The latest that names the agent, or else its workflow. */
  notice?: Notice;
  step?: WorkflowStep;
}

/** Each workflow agent's entry in its run's file. An agent that was tried again has the last. */
export function workflowStepsOf(runs: readonly WorkflowRun[]): Map<string | undefined, WorkflowStep> {
  return new Map(
    flatMap(runs, (run) => (run.workflowProgress ?? []).map((step) => [step?.agentId, { ...step, run }] as const)),
  );
}

function outcomeInWorkflow({ state, run }: WorkflowStep): Outcome | undefined {
  if (state === "done") return "completed";
  if (state === "error") return "failed";
  if (run.status === "killed" || run.status === "stopped") return "killed";
  return run.status === "running" ? "running" : "unknown";
}

export function outcomeOf(
  { last, requests, meta, launchedAt }: Joined,
  { call, notice, step }: LoggedEndings,
): Pick<AgentLog, "outcome" | "runningUntil"> {
  // Its parent is told "completed" all the same.
  if (last.facts.cutShortBy === "hook") return { outcome: "killed" };
  const lastTime = requests.at(-1)?.time ?? launchedAt ?? 0;
  // An agent that was resumed has outlived the notice of its first ending.
  const isCurrent = notice !== undefined && (notice.time ?? lastTime) >= lastTime;
  const logged =
    (step && outcomeInWorkflow(step)) ??
    (isCurrent ? notice.outcome : undefined) ??
    (call?.tool === "workflow" || notice ? undefined : outcomeOfCall(call));
  if (last.facts.cutShortBy === "error" && logged !== "killed") return { outcome: "failed" };
  if (logged || meta?.finished) return { outcome: logged ?? "unknown" };
  return { outcome: "running", runningUntil: lastTime + LONGEST_SILENCE_MS };
}

function outcomeOfCall(call: Call | undefined): Outcome | undefined {
  if (call?.failed) return call.wasInterrupted ? "killed" : "failed";
  return call?.hasReturned ? "completed" : undefined;
}
