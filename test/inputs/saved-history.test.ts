import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { save } from "../../src/audit/save.js";
import { fingerprint } from "../../src/base/ids.js";
import { summary } from "../../src/commands/summary/summary.js";
import { namesFor, readSavedFile, readSavedParts } from "../../src/inputs/saved/read.js";
import { removeFiles, writeSaved } from "../../src/inputs/saved/write.js";
import { NO_TIME_LIMIT, runs } from "../support/arbitrary.js";
import { clearedWithAgent } from "../support/history.js";
import { Home, ROOT, reader } from "../support/home.js";
import { OPUS } from "../support/logs.js";

const remove = (path) => rmSync(path, { recursive: true, force: true });

/** A session of three requests, saved into `team`. */
async function savedOnce() {
  const home = new Home();
  const session = home.session({ id: "s" });
  session.main.reply(OPUS, { input: 777_777 });
  session.launch({ id: "a1" });
  const [team, env] = [join(home.path, "team"), home.env];
  const saveToTeam = (options = {}) => save([], { env, to: team, ...options });
  home.save(session);
  await saveToTeam();
  const [file] = home.filesIn("team");
  const counted = async () => {
    const { total, warnings } = await summary([team], { env });
    return { requests: total.requests, reasons: warnings.map(({ detail }) => detail) };
  };
  return { home, session, team, file, text: readFileSync(file, "utf8"), saveToTeam, counted };
}
const WHOLE = { requests: 3, reasons: [] };

describe("an agent that outlives /clear", () => {
  function cleared(meta) {
    const home = new Home();
    const { first, second } = clearedWithAgent(home, meta);
    return { home, first, second, saveOf: (id) => save([join(home.logs, `${id}.jsonl`)], { env: home.env }) };
  }

  test.each([true, false])("is kept by the later session's saving (the first was saved: %s)", async (wasSaved) => {
    const { home, first, second, saveOf } = cleared();
    home.save(first);
    if (wasSaved) await saveOf("first");
    const whole = await home.save(second).report();
    await saveOf("second");
    remove(home.logs);
    expect(await home.report()).toEqual(whole);
  });

  test("is told from one that has the same id by chance, whose session is not handed over", async () => {
    const { home, first, second, saveOf } = cleared({ agentType: "Explore" });
    first.agents.get("a1").meta = null;
    home.save(first).save(second);
    expect((await saveOf("first")).sessions.new).toBe(1);
  });
});

test(
  "however a log is cut, and whatever is added to it then, what was saved of it stays",
  async () => {
    const home = new Home().write(reader({ model: "haiku" }));
    const cut = fc.record({ top: fc.nat(6), end: fc.nat(6) });
    await fc.assert(
      fc.asyncProperty(fc.array(cut, { minLength: 3, maxLength: 3 }), fc.boolean(), async (cuts, goesOn) => {
        for (const folder of [home.logs, join(home.path, "data")]) remove(folder);
        const session = home.session({ id: "s", version: "2.0.76" });
        session.main.add({ type: "ai-title", aiTitle: "Stocktake" });
        const agents = ["a1", "a2"].map((id) => session.launch({ id, type: "reader", meta: null }).transcript);
        home.save(session);
        await save([], { env: home.env });
        const lengths = [session.main, ...agents].map(({ lines }) => lines.length);
        if (goesOn) for (const log of [session.main, ...agents]) log.reply(OPUS);
        // The size of a hand-back is lost where a cut parts it from its call, and the next request was not yet saved.
        const reported = async () =>
          JSON.stringify(await home.report(), (key, value) => (goesOn && key === "handBack" ? undefined : value), 1);
        home.save(session);
        const whole = await reported();
        for (const [at, log] of [session.main, ...agents].entries()) {
          const [saved, added] = [log.lines.slice(0, lengths[at]), log.lines.slice(lengths[at])];
          log.lines = [
            ...saved.slice(cuts[at].top, goesOn ? undefined : Math.max(0, saved.length - cuts[at].end)),
            ...added,
          ];
        }
        home.save(session);
        expect(await reported()).toEqual(whole);
        await save([], { env: home.env });
        remove(home.logs);
        expect(await reported()).toEqual(whole);
      }),
      runs(40),
    );
  },
  NO_TIME_LIMIT,
);

test(
  "no interleaving of savings, on one folder or on its replicas, loses a request",
  async () => {
    const { home, file } = await savedOnce();
    const { session: template } = readSavedFile(file);
    const [main] = template.transcripts.filter(({ agentId }) => agentId === "main");
    const withRequests = (ids, source) => {
      const requests = [...ids].sort().map((id) => [id, ...main.facts.requests[0].slice(1)]);
      return { ...template, source, transcripts: [{ ...main, facts: { ...main.facts, requests } }] };
    };
    const replicas = ["left", "right"].map((name) => join(home.path, name));
    const filesOf = (replica) => (existsSync(replica) ? home.filesIn(replica) : []);
    const partsIn = (replica) => filesOf(replica).flatMap((path) => readSavedParts(path).parts);
    const idsIn = (parts) => parts.flatMap((part) => part.transcripts[0].facts.requests.map((each) => each.messageId));

    /** A saving's steps, between any two of which others can run, or it can be killed. */
    function* saving({ replica, source, adds }, written, removed) {
      const folder = replicas[replica];
      const seen = partsIn(folder);
      yield;
      const ids = new Set([...idsIn(seen), ...adds]);
      const earlier = seen.map(({ notes }) => notes);
      const { superseded } = writeSaved(withRequests(ids, source), earlier, { folder, isPrivate: true });
      for (const id of ids) written.add(id);
      for (const path of superseded) {
        yield;
        removeFiles([path]);
        removed.add(relative(folder, path));
      }
    }
    /** New files and removals both travel. */
    function sync(removed) {
      for (const [from, to] of [replicas, replicas.toReversed()])
        if (existsSync(from)) cpSync(from, to, { recursive: true });
      for (const name of removed) for (const replica of replicas) remove(join(replica, name));
      removed.clear();
    }

    const plan = fc.record({
      replica: fc.nat(1),
      source: fc.constantFrom("a", "b"),
      adds: fc.constantFrom([], [], [], ["m2"], ["m3"]),
    });
    const turns = fc.array(fc.oneof({ weight: 20, arbitrary: fc.nat(5) }, fc.constant("sync")), {
      minLength: 20,
      maxLength: 40,
    });
    fc.assert(
      fc.property(fc.array(plan, { minLength: 4, maxLength: 6 }), turns, (plans, order) => {
        for (const replica of replicas) remove(replica);
        const [written, removed] = [new Set(), new Set()];
        const savings = plans.map((each) => saving(each, written, removed));
        // Two rivals are there at the start, which is what it takes for each to remove the other.
        for (const [replica, source] of ["a", "b"].entries())
          [...saving({ replica, source, adds: ["m1"] }, written, removed)];
        for (const turn of ["sync", ...order, "sync"]) {
          if (turn === "sync") sync(removed);
          else savings[turn % savings.length].next();
          expect(new Set(idsIn(replicas.flatMap(partsIn)))).toEqual(written);
        }
      }),
      runs(100),
    );
  },
  NO_TIME_LIMIT,
);

test("savings under changing labels leave one file, with the last label", async () => {
  const { home, saveToTeam } = await savedOnce();
  for (const source of ["b", "a", "c", "a"]) {
    expect((await saveToTeam({ source })).sessions.changed).toBe(1);
    expect(home.filesIn("team").map((file) => readSavedFile(file).session.source)).toEqual([source]);
  }
  expect((await saveToTeam({ source: "a" })).sessions.unchanged).toBe(1);
});

test("a folder that the user names follows the umask", async () => {
  const before = process.umask(0o027);
  onTestFinished(() => void process.umask(before));
  const { team, file } = await savedOnce();
  expect([team, dirname(file), file].map((path) => statSync(path).mode & 0o777)).toEqual([0o750, 0o750, 0o640]);
});

describe("what sync tools leave", () => {
  test.each([
    ".subcost (conflicted copy 2026-01-02).json",
    ".subcost.sync-conflict-20260102-101500-ABCDEFG.json",
    ".subcost-LAPTOP.json",
    ".subcost 2.json",
    " (1).subcost.json",
    ".subcost.json.conflict1",
    ".subcost.json.gz",
  ])("counts as the only copy, and goes into the next saving: %s", async (ending) => {
    const { home, session, file, text, counted, saveToTeam } = await savedOnce();
    remove(file);
    writeFileSync(file.replace(".subcost.json", ending), ending.endsWith(".gz") ? gzipSync(text) : text);
    expect(await counted()).toEqual(WHOLE);
    session.agents.clear();
    session.main.reply(OPUS);
    remove(home.logs);
    home.save(session);
    await saveToTeam();
    expect([await counted(), home.filesIn("team").length]).toEqual([{ requests: 4, reasons: [] }, 1]);
  });

  test.each(["._%", ".syncthing.%.tmp", ".%.Ab3xYz", "%.partial", "._s.jsonl"])("is passed over: %s", async (name) => {
    const { file, counted } = await savedOnce();
    writeFileSync(join(dirname(file), name.replace("%", basename(file))), Buffer.from("0005160700020000", "hex"));
    expect(await counted()).toEqual(WHOLE);
  });

  test.each([
    [".other.1a2b3c4d5e.subcost.json.icloud", "bplist00", "in the cloud"],
    ["other.1a2b3c4d5e.subcost.json", "", "not downloaded"],
    ["other.1a2b3c4d5e.subcost.json.zst", "zstd", "not with gzip"],
  ])("is named when it cannot be read: %s", async (name, content, reason) => {
    const { file, counted } = await savedOnce();
    writeFileSync(join(dirname(file), name), content);
    expect(await counted()).toEqual({ requests: 3, reasons: [expect.stringContaining(reason)] });
  });
});

describe("the checksum in a file's name", () => {
  test("shows a changed digit, and the file stays", async () => {
    const { file, text, counted, saveToTeam } = await savedOnce();
    writeFileSync(file, text.replace("777777", "177777"));
    await expect(counted()).rejects.toThrow("no longer fits the checksum");
    await saveToTeam();
    expect(await counted()).toEqual({ requests: 3, reasons: [expect.stringContaining("checksum")] });
  });

  test("lets the file be indented, with other line endings", async () => {
    const { file, text, counted } = await savedOnce();
    writeFileSync(file, `\uFEFF${JSON.stringify(JSON.parse(text), null, 2).replaceAll("\n", "\r\n")}`);
    expect(await counted()).toEqual(WHOLE);
  });

  test.each(["audit", "s.backupcopy", "s.2026010210", "s.laptop2"])("is not looked for in %s", async (name) => {
    const { file, counted } = await savedOnce();
    renameSync(file, join(dirname(file), `${name}.subcost.json`));
    expect(await counted()).toEqual(WHOLE);
  });

  test("holds as 0.2.0 made it", () => {
    const home = new Home();
    const fixture = readFileSync(join(ROOT, "test/fixtures/session-v1.subcost.json"), "utf8");
    for (let spaces = 0; spaces < 50; spaces++) {
      const text = fixture + " ".repeat(spaces);
      const name = `s.${(fingerprint(text) + (spaces % 3)).toString(36)}.subcost.json`;
      expect(readSavedParts(join(home.write({ [name]: text }).path, name)).warnings).toEqual([]);
    }
  });
});

test("a file with a later version's fields is never removed", async () => {
  const { home, session, file, text, counted, saveToTeam } = await savedOnce();
  const later = text.replace('"facts":{', '"facts":{"newFact":1,');
  const [name] = namesFor("s", later);
  remove(file);
  writeFileSync(join(dirname(file), name), later);
  expect((await saveToTeam()).sessions.unchanged).toBe(1);
  for (const requests of [4, 5]) {
    session.main.reply(OPUS);
    home.save(session);
    await saveToTeam();
    expect([await counted(), home.filesIn("team").length]).toEqual([{ requests, reasons: [] }, 2]);
  }
  expect(readFileSync(join(dirname(file), name), "utf8")).toBe(later);
});

test("a saving removes what a killed one left, and nothing else", async () => {
  const { home, file, saveToTeam } = await savedOnce();
  home.write({ "team/gone/x.1a2b3c4d5e.subcost.json.k3j4.tmp": "{", "team/notes.tmp": "mine" });
  home.write({ [`${file}.busy.tmp`]: "{" }, new Date());
  await saveToTeam();
  expect(home.filesIn("team")).toEqual([file, `${file}.busy.tmp`, join(home.path, "team/notes.tmp")]);
});
