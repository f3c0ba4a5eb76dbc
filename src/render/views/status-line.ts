import type { Status } from "../../live/status.js";
import { printable } from "../printable.js";
import { expectationText } from "../words/expectation.js";
import { cost, modelNames, sentences, whole } from "../words/units.js";

export function countsOf({ agents }: Status): string {
  const running = agents.filter(({ outcome }) => outcome === "running").length;
  const done = agents.length - running;
  return [running > 0 && `${whole(running)} running`, done > 0 && `${whole(done)} done`].filter(Boolean).join(", ");
}

/** Empty until a subagent has run. */
export function statusLine(status: Status, columns: number): string {
  const [wrong, ...more] = status.agents.filter((agent) => agent.shouldBe);
  if (status.agents.length === 0) return "";
  const parts = [
    `agents: ${countsOf(status)}`,
    cost(status.subagents),
    wrong &&
      sentences(
        `wrong model: ${wrong.type ?? "one"} on ${modelNames(wrong.models)}, not ${expectationText(wrong.shouldBe ?? "")}`,
        more.length > 0 && `(+${more.length})`,
      ),
  ];
  const letters = [...printable(parts.filter(Boolean).join(" · "))];
  return letters.length > columns ? `${letters.slice(0, columns - 1).join("")}…` : letters.join("");
}
