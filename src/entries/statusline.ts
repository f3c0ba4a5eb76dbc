import { sessionWithAgents } from "../guard/hooks/context.js";
import { parseHookEvent } from "../guard/hooks/event.js";
import { liveContextOf, print } from "../guard/hooks/run.js";
import { currentWindowOf, keepReadings, statusLine, statusOf } from "../guard/hooks/status.js";
import { parseFlags, VERDICT_FLAGS } from "../guard/policy-flags.js";
import { leaveUnread } from "../verdict/config/claude-config.js";

/** Prints no error, since the status bar would show it for good. It loads no YAML: launch records stand in for definitions. */
export async function run(args: string[], input: string): Promise<void> {
  try {
    const event = parseHookEvent(input);
    if (!event) return;
    keepReadings(event);
    const context = liveContextOf(event, parseFlags(args.slice(1), VERDICT_FLAGS), leaveUnread);
    const session = await sessionWithAgents(context);
    if (!session) return;
    const status = { ...statusOf(session.digest), window: await currentWindowOf(session, context) };
    const line = statusLine(status, Number(process.env.COLUMNS) || Number.POSITIVE_INFINITY);
    if (line) print(`${line}\n`);
  } catch {}
}
