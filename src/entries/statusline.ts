import { liveContextOf, print } from "../commands/live-run.js";
import { parseFlags, VERDICT_FLAGS } from "../commands/policy-flags.js";
import { leaveUnread } from "../config/claude-config.js";
import { sessionWithAgents } from "../live/context.js";
import { parseHookEvent } from "../live/hook-event.js";
import { statusOf } from "../live/status.js";
import { currentWindowOf, keepReadings } from "../live/window.js";
import { statusLine } from "../render/views/status-line.js";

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
