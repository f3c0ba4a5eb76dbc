import type { LoadOptions } from "../history/options.js";
import type { WatchStatus } from "../live/status.js";
import { watchSession } from "../live/watch.js";
import { toTerminal } from "../render/formats/terminal.js";
import { watchLines, watchView } from "../render/views/watch.js";
import { moment } from "../render/words/units.js";
import { terminalOf } from "./output.js";

const ENTER_SCREEN = "\u001b[?1049h\u001b[?25l";
const LEAVE_SCREEN = "\u001b[?25h\u001b[?1049l";
const [HOME, CLEAR_LINE, CLEAR_BELOW] = ["\u001b[H", "\u001b[K", "\u001b[J"];
const TICK_MS = 1000;

interface Display {
  show(status: WatchStatus): void;
  close(): void;
}

export async function watchOnScreen(targets: readonly string[], options: LoadOptions): Promise<void> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
  process.stdout.once("error", () => stop.abort());
  const display = process.stdout.isTTY && process.env.TERM !== "dumb" ? screen() : lines();
  try {
    await watchSession(targets, { ...options, onProgress: undefined }, display.show, stop.signal);
  } finally {
    display.close();
  }
}

/** Redraws in place, on a screen of its own, and leaves the last picture behind. */
function screen(): Display {
  const { stdout } = process;
  let latest: WatchStatus | undefined;
  let ticker: NodeJS.Timeout | undefined;
  const picture = (status: WatchStatus): string =>
    toTerminal(watchView(status, Date.now(), stdout.rows), terminalOf(stdout));
  const draw = (): void => {
    const shown = latest
      ? picture(latest)
          .trimEnd()
          .split("\n")
          .slice(0, stdout.rows - 1)
      : [];
    stdout.write(HOME + shown.map((line) => `${CLEAR_LINE}${line}\n`).join("") + CLEAR_BELOW);
  };
  return {
    show(status: WatchStatus): void {
      if (!latest) stdout.on("resize", draw).write(ENTER_SCREEN);
      latest = status;
      clearInterval(ticker);
      // Only a running agent has an age that moves.
      if (status.agents[0]?.outcome === "running") ticker = setInterval(draw, TICK_MS);
      draw();
    },
    close(): void {
      clearInterval(ticker);
      if (latest) stdout.off("resize", draw).write(LEAVE_SCREEN + picture(latest));
    },
  };
}

function lines(): Display {
  let printed = new Map<string, string>();
  return {
    show(status: WatchStatus): void {
      const now = watchLines(status);
      const clock = moment(new Date().toISOString(), "clock");
      for (const [key, line] of now) if (printed.get(key) !== line) process.stdout.write(`${clock} ${line}\n`);
      printed = now;
    },
    close(): void {},
  };
}
