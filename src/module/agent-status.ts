import { expectedOf } from "../config/policy.js";
import { FIVE_HOUR } from "../model/limits.js";
import { aliasOf, claudeModelOf, meets } from "../model/model-names.js";
import { withoutControls } from "../render/controls.js";
import type { WrongModel } from "../render/words/status.js";
import { statusText } from "../render/words/status.js";
import type { Scene } from "./rulings.js";
import { isUnexpected } from "./rulings.js";
import type { Subagent, Tally } from "./tally.js";

/** Claude Code draws a plugin's status behind a warning sign, so routine figures go among the footer's labels. */
export interface StatusLine {
  warning?: string;
  label?: string;
}

/** The status line's text, kept up without a pass over the agents. */
export class AgentStatus {
  readonly running = new Set<string>();
  readonly #wrong = new Map<string, WrongModel>();

  /** The module reads no definitions, so it knows what the policy and the launch name. */
  noteReply(agent: Subagent, scene: Scene): void {
    const { agentId, type, launch } = agent.line;
    const { model = "", movedFrom } = agent.requests.at(-1) ?? {};
    const named = movedFrom || launch?.correctedTo || launch?.isFork ? undefined : aliasOf(launch?.model ?? "");
    const missesName = named && claudeModelOf(model) && !meets(model, named, scene.settings.remaps);
    const unmet = isUnexpected(model, agent, scene) ? expectedOf(type, scene.file.expectations)?.join(",") : undefined;
    const shouldBe = missesName ? named : unmet;
    if (shouldBe) this.#wrong.set(agentId, { type, models: [model], shouldBe });
  }

  lineOf({ agents, spend, readings }: Tally): StatusLine {
    const [wrong] = this.#wrong.values();
    const counts = { running: this.running.size, done: agents.size - this.running.size };
    const reading = readings.find(({ kind, resetsAt }) => kind === FIVE_HOUR && (resetsAt ?? 0) > Date.now());
    const window = reading && { usedPercent: reading.percent };
    const text = withoutControls(statusText({ ...counts, spend, wrong, wrongCount: this.#wrong.size, window }));
    return wrong ? { warning: text } : { label: text };
  }
}
