import type { Status } from "../../live/status.js";
import { printable } from "../printable.js";
import type { Glance } from "../words/status.js";
import { countsText, statusText } from "../words/status.js";

function glanceAt({ agents, subagents, window }: Status): Glance {
  const running = agents.filter(({ outcome }) => outcome === "running").length;
  const wrong = agents.filter(({ fit }) => fit?.state === "wrong");
  return {
    running,
    done: agents.length - running,
    spend: subagents,
    wrong: wrong[0] && { ...wrong[0], shouldBe: wrong[0].fit?.expected ?? "" },
    wrongCount: wrong.length,
    window,
  };
}

export function countsOf(status: Status): string {
  const { running, done } = glanceAt(status);
  return countsText(running, done);
}

/** Empty until a subagent has run. */
export function statusLine(status: Status, columns: number): string {
  if (status.agents.length === 0) return "";
  const letters = [...printable(statusText(glanceAt(status)))];
  return letters.length > columns ? `${letters.slice(0, columns - 1).join("")}…` : letters.join("");
}
