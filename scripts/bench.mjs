// Times subcost against ccusage and against an empty Node process, in turn, and prints medians and ratios.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const CCUSAGE = "ccusage@20.0.24";
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 9);

const [configFolder, smallerFolder] = process.argv.slice(2).map((path) => resolve(process.env.INIT_CWD ?? ".", path));
if (!configFolder || !existsSync(join(configFolder, "projects"))) {
  console.error(
    "usage: npm run bench -- <config-dir> [smaller-config-dir]\nA config folder is one that holds projects/.",
  );
  process.exit(2);
}

const scratch = join(tmpdir(), `subcost-bench-${CCUSAGE}`);
const ccusage = join(scratch, "node_modules/.bin/ccusage");
mkdirSync(join(scratch, "home"), { recursive: true });
if (!existsSync(ccusage)) execFileSync("npm", ["install", "--prefix", scratch, CCUSAGE], { stdio: ["ignore", 2, 2] });

function start({ command: [file, ...args], folder = configFolder, input = "" }) {
  const home = join(scratch, "home");
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    CLAUDE_CONFIG_DIR: folder,
    SUBCOST_MANAGED_DIR: join(home, "managed"),
  };
  const child = spawn(file, args, { env, cwd: home, stdio: ["pipe", "ignore", "inherit"] });
  child.stdin.on("error", () => {}).end(input);
  const ended = once(child, "exit").then(([code]) => {
    if (code !== 0) throw new Error(`${[file, ...args].join(" ")} exited with ${code}`);
  });
  return { pid: child.pid, ended };
}

/** The median of each job's times. One round before them warms the file cache. */
async function timeInTurn(jobs, rounds) {
  const times = jobs.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, job] of jobs.entries()) {
      const began = performance.now();
      await start(job).ended;
      if (round > 0) times[index].push(performance.now() - began);
    }
  }
  return times.map((list) => list.sort((a, b) => a - b)[list.length >> 1]);
}

function peakKilobytes(pid) {
  try {
    const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + peakKilobytes(child), own);
  } catch {
    return 0;
  }
}

/** In a run of its own, since watching takes time. Only Linux has these figures. */
async function peakMemory(job) {
  const { pid, ended } = start(job);
  let peak = 0;
  const watch = setInterval(() => {
    peak = Math.max(peak, peakKilobytes(pid));
  }, 5);
  await ended.finally(() => clearInterval(watch));
  return peak > 0 ? `${Math.round(peak / 1024)} MB` : "not known";
}

function transcriptsIn(folder) {
  const paths = readdirSync(join(folder, "projects"), { recursive: true }).filter((path) => path.endsWith(".jsonl"));
  return paths.map((path) => join(folder, "projects", path)).map((path) => ({ path, size: statSync(path).size }));
}

/** The sessions that have a main transcript and subagents, smallest first. */
function sessionsIn(transcripts) {
  const sizes = new Map();
  for (const { path, size } of transcripts) {
    const session = path.replace(/[\\/]subagents[\\/].*|\.jsonl$/, "");
    sizes.set(session, (sizes.get(session) ?? 0) + size);
  }
  const isWhole = ([path]) => existsSync(join(path, "subagents")) && existsSync(`${path}.jsonl`);
  return [...sizes].filter(isWhole).sort((a, b) => a[1] - b[1]);
}

const subcost = (...args) => [process.execPath, resolve("dist/cli.js"), ...args];
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
const totalSize = (transcripts) => transcripts.reduce((sum, { size }) => sum + size, 0);
const row = (name, ms, ratio, note = "") =>
  console.log(`${name.padEnd(44)}${ms.toFixed(0).padStart(6)} ms ${ratio.toFixed(2).padStart(6)}×  ${note}`.trimEnd());

const transcripts = transcriptsIn(configFolder);
console.log(
  `${megabytes(totalSize(transcripts))} in ${transcripts.length} transcripts, ${availableParallelism()} cores, Node ${process.version}\n`,
);

const summary = { command: subcost("summary", "--json") };
const peer = { command: [ccusage, "claude", "session", "--offline", "--json"] };
const smaller = smallerFolder ? [{ ...summary, folder: smallerFolder }] : [];
const [peerMs, summaryMs, smallerMs] = await timeInTurn([peer, summary, ...smaller], ROUNDS);
row(CCUSAGE, peerMs, 1, `peak ${await peakMemory(peer)}`);
row("subcost summary --json", summaryMs, summaryMs / peerMs, `peak ${await peakMemory(summary)}`);
if (smallerFolder) {
  const size = megabytes(totalSize(transcriptsIn(smallerFolder)));
  console.log(
    `\nFrom ${size} (${smallerMs.toFixed(0)} ms), the time of summary grows ${(summaryMs / smallerMs).toFixed(1)}×`,
  );
}

const sessions = sessionsIn(transcripts);
const chosen = { median: sessions[sessions.length >> 1], largest: sessions.at(-1) };
const jobs = Object.entries(sessions.length > 0 ? chosen : {}).flatMap(([which, [path, size]]) => {
  const input = JSON.stringify({ hook_event_name: "Stop", transcript_path: `${path}.jsonl`, cwd: dirname(path) });
  return [
    { name: `subcost report, ${which} session (${megabytes(size)})`, command: subcost("report", path) },
    { name: `subcost hook, ${which} session`, command: subcost("hook"), input },
  ];
});
const empty = { name: "node -e 0", command: [process.execPath, "-e", "0"] };
const times = await timeInTurn([empty, ...jobs], ROUNDS * 2);
console.log();
for (const [index, { name }] of [empty, ...jobs].entries()) row(name, times[index], times[index] / times[0]);
