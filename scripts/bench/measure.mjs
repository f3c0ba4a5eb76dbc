import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function peakKilobytes(pid) {
  try {
    const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + peakKilobytes(child), own);
  } catch {
    return 0;
  }
}

/** Runs jobs with a scratch home, so that none sees the machine's own Claude Code files. */
export function measurer(home, configFolder) {
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    CLAUDE_CONFIG_DIR: configFolder,
    SUBCOST_MANAGED_DIR: join(home, "managed"),
    XDG_CACHE_HOME: join(home, "cache"),
    XDG_DATA_HOME: join(home, "data"),
  };

  function start({ command: [file, ...args], input = "", before }) {
    before?.();
    const began = performance.now();
    const child = spawn(file, args, { env, cwd: home, stdio: ["pipe", "ignore", "inherit"] });
    child.stdin.on("error", () => {}).end(input);
    const ended = once(child, "exit").then(([code]) => {
      if (code !== 0) throw new Error(`${[file, ...args.slice(0, 4)].join(" ")} exited with ${code}`);
      return performance.now() - began;
    });
    return { pid: child.pid, ended };
  }

  return {
    run: (job) => start(job).ended,

    /** The median of each job's times. One round before them warms the file cache. */
    async timeInTurn(jobs, rounds) {
      const times = jobs.map(() => []);
      for (let round = 0; round <= rounds; round++) {
        for (const [index, job] of jobs.entries()) {
          const ms = await start(job).ended;
          if (round > 0) times[index].push(ms);
        }
      }
      return times.map(median);
    },

    /** In a run of its own, since watching takes time. Only Linux has these figures. */
    async peakMemory(job) {
      const { pid, ended } = start(job);
      let peak = 0;
      const watch = setInterval(() => {
        peak = Math.max(peak, peakKilobytes(pid));
      }, 5);
      await ended.finally(() => clearInterval(watch));
      return peak > 0 ? `${Math.round(peak / 1024)} MB` : "not known";
    },
  };
}
