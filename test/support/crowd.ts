import { definition } from "./home.js";
import { HAIKU, OPUS, SONNET } from "./logs.js";

export function dieOn(transcript, status, text = `API Error: ${status} SECRET-REPLY`) {
  const message = { role: "assistant", model: "<synthetic>", content: [{ type: "text", text }] };
  transcript.add({ type: "assistant", isApiErrorMessage: true, apiErrorStatus: status, message });
}

/** A workflow's run whose steps have a `phase` each. */
export function phased(session, name, steps, runId = `wf_${name}`) {
  const agents = session.workflow(name, steps, runId);
  const file = `${session.id}/workflows/${runId}.json`;
  const run = JSON.parse(session.sideFiles[file]);
  for (const [index, step] of run.workflowProgress.entries()) step.phaseTitle = steps[index].phase;
  session.sideFiles[file] = JSON.stringify(run);
  return agents;
}

/** 131 agents, with all that makes a report long: findings, failures, workflows, advice and agents that cannot be judged. */
export function crowdedSession(home) {
  home.write({
    "shop/.claude/agents/reader.md": definition("reader", { model: "haiku" }),
    "shop/.claude/agents/tester.md": definition("tester", { model: "sonnet" }),
  });
  const session = home.session();
  const work = (model, turns) => (transcript) => {
    transcript.prompt({ system: 9000, tools: { Read: 2000, Bash: 40_000, Write: 30_000 } });
    transcript.reply(model, { write: 24_000 }, { final: false });
    for (let turn = 0; turn < turns; turn++) transcript.reply(model, { read: 24_000 + turn * 900, write: 900 });
  };
  for (let part = 1; part <= 30; part++) {
    session.launch({ description: `Review the payment gateway's adapters, part ${part}`, ran: work(OPUS, part) });
  }
  for (let part = 1; part <= 20; part++) session.launch({ type: "reader", ran: work(part > 3 ? HAIKU : OPUS, 2) });
  for (let part = 1; part <= 4; part++) session.launch({ type: "tester", call: { model: "opus" }, ran: [OPUS] });
  for (let part = 1; part <= 2; part++) session.launch({ type: "lost-type", ran: [SONNET] });
  const failed = [529, 529, 500].map((status) =>
    session.launch({ description: "Migrate the schema", ran: (log) => dieOn(log.reply(OPUS, { write: 900 }), status) }),
  );
  for (const area of ["checkout", "catalogue", "accounts", "search", "billing", "shipping"]) {
    const steps = Array.from({ length: 12 }, (_, index) => ({
      label: `${area}: file ${index}`,
      phase: index < 8 ? "Survey" : "Verify",
      ran: index < 8 ? [OPUS, OPUS] : [SONNET],
    }));
    phased(session, `audit-every-module-of-${area}`, steps, `wf_${area}`);
  }
  home.save(session);
  return { session, failed };
}
