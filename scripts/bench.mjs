// Times subcost against ccusage and against an empty Node process, in turn, and prints medians and ratios.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as generate from "./bench/generate.mjs";
import { measurer, median } from "./bench/measure.mjs";
import { timePage } from "./bench/page.mjs";
import { stream } from "./bench/stream.mjs";

const CCUSAGE = "ccusage@20.0.24";
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 7);

const [given, ...asked] = process.argv.slice(2);
const configFolder = given && resolve(process.env.INIT_CWD ?? ".", given);
const scratch = join(tmpdir(), `subcost-bench-${CCUSAGE}`);
const home = join(scratch, "home");
const cache = join(home, "cache");
const { timeInTurn, peakMemory, run } = measurer(home, configFolder);

const subcost = (...args) => [process.execPath, resolve("dist/cli.cjs"), ...args];
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => ({ path: join(folder, name), stats: statSync(join(folder, name)) }))
    .filter(({ stats }) => stats.isFile())
    .map(({ path, stats }) => ({ path, size: stats.size }));
const sizeOf = (folder) => filesIn(folder).reduce((sum, { size }) => sum + size, 0);

/** Each job's time as a ratio to the first's. */
async function compare(jobs, rounds) {
  const times = await timeInTurn(jobs, rounds);
  for (const [index, job] of jobs.entries()) {
    const peak = job.hasPeak ? `peak ${await peakMemory(job)}` : "";
    console.log(
      `${job.name.padEnd(52)}${times[index].toFixed(0).padStart(6)} ms ${(times[index] / times[0]).toFixed(2).padStart(6)}×  ${peak}`.trimEnd(),
    );
  }
  console.log();
}

/** A copy of the median session that has subagents, which can be made to grow. */
function medianSession() {
  const sizes = new Map();
  for (const { path, size } of filesIn(join(configFolder, "projects"))) {
    const session = path.replace(/[\\/]subagents[\\/].*|\.jsonl$/, "");
    sizes.set(session, (sizes.get(session) ?? 0) + size);
  }
  const whole = [...sizes].filter(([path]) => existsSync(join(path, "subagents")) && existsSync(`${path}.jsonl`));
  const [path, size] = whole.sort((a, b) => a[1] - b[1])[whole.length >> 1];
  const copy = join(home, "median/projects/project", path.slice(dirname(path).length + 1));
  for (const suffix of ["", ".jsonl"]) cpSync(path + suffix, copy + suffix, { recursive: true });
  return { path, copy, size };
}

const grow = (file) => () => appendFileSync(file, generate.reply({}, Math.random()));

const PARTS = {
  async history() {
    const ccusage = join(scratch, "node_modules/.bin/ccusage");
    if (!existsSync(ccusage))
      execFileSync("npm", ["install", "--prefix", scratch, CCUSAGE], { stdio: ["ignore", 2, 2] });
    const projects = join(configFolder, "projects");
    const growing = join(home, "growing");
    generate.session(join(growing, "projects/project"), { requests: 300, agents: 2, resultChars: 3000 });
    const [{ path: main }] = filesIn(growing).filter(({ path }) => !path.includes("subagents"));
    const summary = (...flags) => subcost("summary", projects, growing, "--json", ...flags);
    const jobs = [
      { name: CCUSAGE, command: [ccusage, "claude", "session", "--offline", "--json"] },
      { name: "summary, --no-cache", command: summary("--no-cache") },
      { name: "summary, first run", command: summary(), before: () => rmSync(cache, { recursive: true, force: true }) },
      { name: "summary, seen before", command: summary() },
      { name: "limits, seen before", command: subcost("limits", "--json") },
      { name: "summary, seen before, one session grown", command: summary(), before: grow(main) },
      {
        name: "the same with --since 7d --by day",
        command: summary("--since", "7d", "--by", "day"),
        before: grow(main),
      },
    ];
    await compare(
      jobs.map((job) => ({ ...job, hasPeak: true })),
      ROUNDS,
    );
    const weekAgo = new Date(Date.now() - 7 * 86_400_000).toISOString().slice(0, 10).replaceAll("-", "");
    const week = subcost("summary", "--json", "--since", weekAgo);
    await compare(
      [
        { name: `${CCUSAGE}, a week`, command: [...jobs[0].command, "--since", weekAgo] },
        { name: "summary of a week, first run", command: week, before: jobs[2].before },
        { name: "summary of a week, seen before", command: week },
      ],
      ROUNDS,
    );
    await run({ command: subcost("save", "--to", join(home, "saved")) });
    const share = (folder) =>
      `${megabytes(sizeOf(folder))}, ${((100 * sizeOf(folder)) / sizeOf(projects)).toFixed(2)}%`;
    console.log(
      `Logs ${megabytes(sizeOf(projects))}; cache ${share(cache)}; saved sessions ${share(join(home, "saved"))}\n`,
    );
  },

  async session() {
    const typical = medianSession();
    const large = generate.session(join(home, "large/projects/project"), {
      requests: 2500,
      agents: 50,
      agentRequests: 30,
      resultChars: 11_200,
    });
    const policy = [
      "--enforce",
      "deny",
      "--expect",
      "*=haiku,sonnet,opus",
      "--max-cost",
      "9999",
      "--max-agent-cost",
      "9999",
      "--max-agents",
      "9999",
    ];
    const [latest] = filesIn(join(configFolder, "projects"))
      .filter(({ path }) => existsSync(path.replace(/\.jsonl$/, "/subagents")) && path.endsWith(".jsonl"))
      .sort((a, b) => statSync(b.path).mtimeMs - statSync(a.path).mtimeMs);
    const jobsFor = (label, path) => {
      const agent = filesIn(join(path, "subagents")).find((file) => file.path.endsWith(".jsonl")).path;
      const job = (name, args, fields, grown) => {
        const input = JSON.stringify({ transcript_path: `${path}.jsonl`, cwd: home, ...fields });
        return { name: `${name}, ${label}`, command: subcost(...args), input, before: grow(grown) };
      };
      const inAgent = { agent_id: /agent-(.*)\.jsonl/.exec(agent)[1], agent_type: "general-purpose" };
      const launch = {
        hook_event_name: "PreToolUse",
        tool_name: "Agent",
        tool_use_id: "call",
        tool_input: {},
        model: "claude-opus-5-6",
      };
      return [
        job("hook at Stop", ["hook"], { hook_event_name: "Stop" }, `${path}.jsonl`),
        job("hook at a launch", ["hook", ...policy], launch, `${path}.jsonl`),
        job(
          "hook at a tool call",
          ["hook", ...policy],
          { hook_event_name: "PreToolUse", tool_name: "Read", ...inAgent },
          agent,
        ),
        job("statusline", ["statusline"], {}, agent),
        job("statusline after the main log grew", ["statusline"], {}, `${path}.jsonl`),
      ];
    };
    await compare(
      [
        { name: "node -e 0", command: [process.execPath, "-e", "0"] },
        { name: `report, median session (${megabytes(typical.size)})`, command: subcost("report", typical.path) },
        { name: "report, latest session", command: subcost("report", latest.path) },
        ...jobsFor("median", typical.copy),
        ...jobsFor(megabytes(sizeOf(join(home, "large"))), large),
      ],
      ROUNDS * 3,
    );
  },

  /** Four times the input should take no more than four times as long. */
  async growth() {
    const report = (count) => ({
      name: `${count} sessions forked from one`,
      command: subcost("summary", generate.forks(join(home, `forks-${count}`), count), "--json", "--no-cache"),
    });
    await compare([1000, 4000].map(report), 3);
    const folders = Array.from({ length: 1000 }, () =>
      generate.session(join(home, "many/projects/project"), { requests: 2, agents: 1, agentRequests: 1 }),
    );
    const named = (name, targets) => ({ name, command: subcost("summary", ...targets, "--json", "--no-cache") });
    await compare(
      [
        named("1000 session folders, by their parent", [dirname(folders[0])]),
        named("the same, each a target", folders),
      ],
      3,
    );
  },

  async saved() {
    const seeds = join(home, "seeds");
    await run({ command: subcost("save", "--to", seeds) });
    const texts = filesIn(seeds).map(({ path }) => readFileSync(path, "utf8"));
    const job = (count) => ({
      name: `summary on ${count} saved sessions, seen before`,
      command: subcost("summary", generate.saved(join(home, `team-${count}`), texts, count), "--json"),
      hasPeak: true,
    });
    await compare([12_500, 50_000].map(job), 1);
  },

  async memory() {
    const path = generate.session(join(home, "huge/projects/project"), {
      requests: 190_000,
      agents: 0,
      resultChars: 9700,
    });
    const job = (...args) => ({
      name: `${args.join(" ")}, ${megabytes(sizeOf(dirname(path)))} in one transcript`,
      command: subcost(...args, path),
      hasPeak: true,
      before: () => rmSync(cache, { recursive: true, force: true }),
    });
    await compare([job("summary"), job("report", "--requests"), job("report", "--requests", "--json")], 1);
  },

  async page() {
    const file = join(home, "page.html");
    const summary = (...flags) => subcost("summary", join(configFolder, "projects"), ...flags);
    await compare(
      [
        { name: "summary, seen before", command: summary("--json") },
        { name: "its page", command: summary("--output", file), hasPeak: true },
      ],
      1,
    );
    console.log(`The page takes ${megabytes(statSync(file).size)}. In Chromium:`);
    for (const [step, times] of Object.entries(await timePage(file, ROUNDS)))
      console.log(`${step.padEnd(52)}${median(times).toFixed(0).padStart(6)} ms`);
    console.log();
  },

  async stream() {
    const size = { requests: 48_000, resultChars: 9700 };
    const transcript = `${generate.session(join(home, "logs/projects/project"), { ...size, agents: 0 })}.jsonl`;
    const lines = stream(join(home, "run.jsonl"), size);
    const array = stream(join(home, "execution.json"), { ...size, asArray: true });
    const job = (name, path, command = subcost("report", path, "--no-cache")) => ({
      name: `report, ${megabytes(statSync(path).size)} ${name}`,
      command,
      hasPeak: true,
    });
    const piped = ["sh", "-c", 'cat "$0" | "$@"', lines, ...subcost("report", "-", "--no-cache")];
    await compare(
      [
        job("transcript", transcript),
        job("stream", lines),
        job("stream through a pipe", lines, piped),
        job("execution file", array),
      ],
      1,
    );
  },
};

if (!configFolder || !existsSync(join(configFolder, "projects")) || asked.some((name) => !PARTS[name])) {
  console.error(
    `usage: npm run bench -- <config-dir> [${Object.keys(PARTS).join(" ")}]\nA config folder is one that holds projects/.`,
  );
  process.exit(2);
}
console.log(`${availableParallelism()} cores, Node ${process.version}\n`);
for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  rmSync(home, { recursive: true, force: true });
  mkdirSync(home, { recursive: true });
  await PARTS[name]();
}
if (!process.env.BENCH_KEEP) rmSync(home, { recursive: true });
