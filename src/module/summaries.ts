import type { Host } from "./engine.js";

/**
 * In a terminal, Claude Code asks an agent's model now and then for a label of its progress. No plugin sees those
 * requests, so they are off for as long as an agent runs that is moved request by request.
 */
export class Summaries {
  readonly #moved = new Set<string | undefined>();
  #hasMuted = false;

  async muteFor(host: Host, agentId: string | undefined): Promise<void> {
    this.#moved.add(agentId);
    if (this.#hasMuted || (await host.variables()).CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES) return;
    this.#hasMuted = true;
    await host.muteSummaries(true);
  }

  async release(host: Host, agentId: string | undefined): Promise<void> {
    this.#moved.delete(agentId);
    if (!this.#hasMuted || this.#moved.size > 0) return;
    this.#hasMuted = false;
    await host.muteSummaries(false);
  }
}
