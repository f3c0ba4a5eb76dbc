import { parseObject } from "../../base/json.js";
import { GUARD_SIGNATURE } from "../../model/session.js";
import type { Chunk, Handlers, Step, StepResult } from "./engine.js";
import { Sessions } from "./sessions.js";

/** Ends an agent without a request. The text becomes its report, which is how its parent learns why. */
async function* answerWith(text: string, { turnId, index }: Step): AsyncGenerator<Chunk, StepResult> {
  yield { kind: "text", index: 0, text };
  yield { kind: "stop", stopReason: "end_turn", usage: null };
  return { turnId, index, answer: text, toolUses: [], stopReason: "end_turn", usage: null };
}

/** What the module does at each of Claude Code's events, for as long as it is loaded. */
export function newHandlers(): Handlers {
  const sessions = new Sessions();
  return {
    async "classic.SessionStart"(host, event, next) {
      await sessions.safely(host, async () => {
        const session = await sessions.open(host, event.session_id);
        await host.announce(event.session_id);
        if (event.agent_type) await session.noteMainType(host, event.agent_type);
        await sessions.showStatus(host, event.session_id);
      });
      return next(event);
    },

    // After a reload this is the only start.
    async "session.start"(host, event, next) {
      await sessions.safely(host, async () => {
        await sessions.of(host);
        await host.announce(await host.session.id());
        await sessions.showStatus(host);
      });
      return next(event);
    },

    async "session.end"(host, event, next) {
      await sessions.catchUp();
      if (event.reason === "unload") await host.announce(undefined);
      return next(event);
    },

    async "agent.offer"(_host, offer, next) {
      sessions.sources.set(offer.agent, offer.source);
      return next(offer);
    },

    async "agent.spawn"(host, spawn, next) {
      // A resume is held at its first request, as on the builds that raise no spawn for one.
      const session = spawn.resume
        ? undefined
        : await sessions.safely(host, () => sessions.of(host, spawn.parentAgentId));
      if (!session) return next(spawn);
      const scene = await sessions.safely(host, () => session.guard.look(host));
      return session.launch(host, spawn, scene, next);
    },

    async "classic.SubagentStart"(host, event, next) {
      const session = await sessions.safely(host, () => sessions.of(host, event.agent_id));
      session?.noteStart(event.agent_id, event.agent_type);
      return next(event);
    },

    async "classic.PostToolUse"(host, event, next) {
      await sessions.safely(host, async () =>
        (await sessions.of(host)).noteCallResult(host, event.tool_response ?? {}),
      );
      return next(event);
    },

    // It fires for the notice of a workflow's end too.
    async "classic.UserPromptSubmit"(host, event, next) {
      const result = await next(event);
      const news = (await sessions.safely(host, () => sessions.of(host)))?.takeNews() ?? [];
      return news.length > 0
        ? { ...result, additionalContext: [...(result.additionalContext ?? []), ...news] }
        : result;
    },

    // Claude Code shows nothing of what a command hook says here. That Node is missing was told at the start.
    async "classic.StopFailure"(host, event, next) {
      const printed = event.agent_id ? "" : await host.runHook(event).catch(() => "");
      const { systemMessage = "" } = (parseObject(printed) ?? {}) as { systemMessage?: string };
      for (const line of systemMessage.split("\n").filter(Boolean)) host.ui.log(line.replace(GUARD_SIGNATURE, ""));
      return next(event);
    },

    async *"turn.step"(host, step, next) {
      const session = await sessions.safely(host, () => sessions.of(host, step.agentId));
      if (!session) return yield* next(step);
      const order = await sessions.safely(host, async () => {
        const agent = await session.subagentOf(host, step.agentId);
        return agent && session.holdRequest(host, agent, step);
      });
      if (order?.refusal) return yield* answerWith(order.refusal, step);

      if (order) sessions.meanwhile(host, () => sessions.showStatus(host));
      if (!step.agentId) await sessions.safely(host, () => host.announceModel(step.model));
      session.noteRequest(step, order?.moveTo);
      if (order?.moveTo) await sessions.safely(host, () => sessions.summaries.muteFor(host, step.agentId));
      const time = Date.now();
      const result = yield* next(order?.moveTo ? { ...step, model: order.moveTo } : step);
      sessions.meanwhile(host, async () => {
        await session.recordReply(host, step, time, result);
        // The main conversation moves the window too.
        if (!order && session.guard.recorder.tally.readings.length > 0) await sessions.showStatus(host);
      });
      // The command hooks read the record when a turn ends.
      if (result.toolUses.length === 0) await sessions.catchUp();
      return result;
    },

    async "session.compact"(host, event, next) {
      const session = await sessions.safely(host, () => sessions.of(host, event.agentId));
      if (!session) return next(event);
      const order = await sessions.safely(host, async () => {
        const agent = await session.subagentOf(host, event.agentId);
        return agent && session.holdCompaction(host, agent);
      });
      if (order?.refusal) return { skip: order.refusal };

      const time = Date.now();
      const result = await next(event);
      const { usage } = result;
      if (usage) await sessions.safely(host, () => session.recordCompaction(host, event.agentId, time, usage));
      return result;
    },

    async "turn.complete"(host, event, next) {
      const { agentId } = event;
      await sessions.catchUp();
      await sessions.safely(host, async () => (await sessions.of(host, agentId)).recordEnd(host, agentId, event));
      await sessions.safely(host, () => sessions.release(host, agentId));
      await sessions.showStatus(host);
      return next(event);
    },

    async "ui.render"(_host, event, next) {
      const { label } = sessions.status;
      return next(label ? { ...event, props: { ...event.props, modes: [...event.props.modes, label] } } : event);
    },
  };
}
