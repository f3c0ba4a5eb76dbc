import { messageOf } from "../../base/errors.js";
import { entryOf } from "../../base/lists.js";
import { withoutControls } from "../../table/units.js";
import { notGuardingSentence } from "../words.js";
import { SessionAgents, type StatusLine } from "./agents.js";
import type { Host } from "./engine.js";
import { foldersOf } from "./folders.js";
import { PolicyReader } from "./policy-file.js";
import { Recorder } from "./recorder.js";
import { SessionGuard } from "./session-guard.js";

/**
 * In a terminal, Claude Code asks an agent's model now and then for a label of its progress. No plugin sees those
 * requests, so they are off for as long as an agent runs that is moved request by request.
 */
class Summaries {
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

/** The sessions of one process, which goes on under a new id after `/clear` and `/resume`. */
export class Sessions {
  /** Where each agent type is defined. */
  readonly sources = new Map<string, string>();
  readonly summaries = new Summaries();
  status: StatusLine = {};
  #hasOwnStatusLine: boolean | undefined;
  readonly #policies = new PolicyReader();
  readonly #byId = new Map<string, Promise<SessionAgents>>();
  /** An agent that is at work stays with the session that launched it. */
  readonly #byAgent = new Map<string, SessionAgents>();
  readonly #faults = new Set<string>();
  readonly #chores = new Set<Promise<unknown>>();

  async open(host: Host, id: string): Promise<SessionAgents> {
    try {
      return await entryOf(this.#byId, id, () => this.#load(host, id));
    } catch (error) {
      this.#byId.delete(id);
      throw error;
    }
  }

  async of(host: Host, agentId?: string): Promise<SessionAgents> {
    const session = this.#byAgent.get(agentId ?? "") ?? (await this.open(host, await host.session.id()));
    if (agentId) this.#byAgent.set(agentId, session);
    return session;
  }

  async release(host: Host, agentId: string | undefined): Promise<void> {
    this.#byAgent.delete(agentId ?? "");
    await this.summaries.release(host, agentId);
  }

  /** Always of the session on the screen, whichever one an agent belongs to. */
  async showStatus(host: Host, sessionId?: string): Promise<void> {
    await this.safely(host, async () => {
      this.#hasOwnStatusLine ??= /subcost.*statusline/.test((await host.settings.read()).statusLine?.command ?? "");
      if (this.#hasOwnStatusLine) return;
      const status = await (await this.open(host, sessionId ?? (await host.session.id()))).statusLine(host);
      if (status.warning !== this.status.warning) host.ui.status(status.warning);
      if (status.label !== this.status.label) host.ui.redraw();
      this.status = status;
    });
  }

  /** A fault of the module's own lets Claude Code go on, and is told once. */
  async safely<Result>(host: Host, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      const message = withoutControls(notGuardingSentence(messageOf(error)));
      if (!this.#faults.has(message)) host.ui.log(message);
      this.#faults.add(message);
      return undefined;
    }
  }

  /** For work that no request has to wait for. */
  meanwhile(host: Host, work: () => Promise<void>): void {
    const chore = this.safely(host, work).finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
  }

  async catchUp(): Promise<void> {
    await Promise.all(this.#chores);
  }

  async #load(host: Host, id: string): Promise<SessionAgents> {
    const recorder = new Recorder(id, await foldersOf(host));
    await recorder.recall(host);
    return new SessionAgents(new SessionGuard(recorder, this.#policies, this.sources));
  }
}
