import type { Digest, RunDigest } from "../../../digest/digest.js";
import { typeOfRun } from "../../../digest/digest.js";
import { failureName } from "../../words/notes.js";
import { NO_TYPE, sentences, shortAgentId, shortSessionId } from "../../words/units.js";

export function sessionName({ id, title }: Pick<Digest, "id" | "title">): string {
  return title ?? `Session ${shortSessionId(id)}`;
}

/** Its task, since many share a type. */
export function agentName(run: RunDigest): string {
  if (run.role === "main") return "Main conversation";
  if (run.role === "unattributed") return "Unattributed";
  return run.description || `${typeOfRun(run) ?? NO_TYPE} ${shortAgentId(run.id)}`;
}

/** Empty unless it ended badly, or has not ended. */
export function endingOf({ outcome, failure }: RunDigest): string {
  if (outcome === "failed") return sentences("failed", failure && `on ${failureName(failure)}`);
  return outcome === "killed" || outcome === "running" ? outcome : "";
}

export function joined(...facts: (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(" · ");
}
