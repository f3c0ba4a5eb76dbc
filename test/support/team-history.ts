// A month of a small team's work, of a real history's size. The same on every run.
import { join } from "node:path";
import { HAIKU, OPUS, SONNET, START, toolUse } from "./logs.js";

const DAY_MS = 86_400_000;
const PROJECTS = ["/srv/north/shop", "/srv/south/shop", "/srv/billing", "/srv/handbook"];
const VERBS = ["Fix", "Review", "Migrate", "Document", "Speed up", "Test", "Translate"];
const THINGS = ["the checkout", "stock levels", "the invoice export", "search", "the sign-up form", "refunds"];
const TYPES = { Explore: HAIKU, "general-purpose": OPUS, reviewer: SONNET, Plan: OPUS };

export const PEOPLE = ["ann", "bob", "cy"];
export const CROWDED_ID = "c0ffee00-0000-4000-8000-000000000000";

function randomFrom(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

/** A context that grows with each tool call, and a minute between two requests. */
function work(log, model, requests, random, context = 0) {
  let read = context;
  for (let index = 0; index < requests; index++) {
    const write = read === 0 ? 24_000 : 1500 + random(4000);
    const use = toolUse(["Read", "Bash", "Grep"][random(3)]);
    log.reply(model, { read, write, output: 200 + random(900) }, { blocks: [use] });
    log.result(use.id, "r".repeat(400 + random(800)), {}).wait(random(40) / 40);
    read += write;
  }
  return read;
}

function ordinary(home, number, random) {
  const id = `${(0x1a2b3c4d + number * 0x1234567).toString(16)}-0000-4000-8000-000000000000`;
  const time = START + random(30) * DAY_MS + random(14 * 60) * 60_000;
  const model = random(4) === 0 ? SONNET : OPUS;
  const session = home.session({ id, cwd: PROJECTS[random(7) % 4], time, model });
  const task = () => `${VERBS[random(VERBS.length)]} ${THINGS[random(THINGS.length)]}`;
  session.main.add({ type: "ai-title", aiTitle: task() });
  const context = work(session.main, model, 5 + random(40), random);
  for (let left = random(7); left > 0; left--) {
    const [type, usual] = Object.entries(TYPES)[random(4)];
    const ran = (log) => work(log, usual, 3 + random(14), random);
    const call =
      type === "reviewer"
        ? { model: random(6) === 0 ? "haiku" : "sonnet" }
        : type === "Explore"
          ? { model: "haiku" }
          : {};
    session.launch({ type, description: task(), call, ran });
  }
  // Some go on the next day.
  if (number % 5 === 0) work(session.main.wait(20 * 60), model, 12, random, context);
  return session;
}

/** Over a hundred agents in three workflows, with failures, a break and a compaction. */
function crowded(home, random) {
  const session = home.session({ id: CROWDED_ID, cwd: PROJECTS[0], time: START + 17 * DAY_MS });
  session.main.add({ type: "ai-title", aiTitle: "Rewrite the product pages" });
  work(session.main, OPUS, 20, random);
  const ran = (log) => {
    work(log, OPUS, 30, random);
    work(log.wait(10), OPUS, 12, random);
    log.add({ type: "system", subtype: "compact_boundary" });
    work(log, OPUS, 15, random);
  };
  session.launch({ id: "a5ca1ab1e0000000", description: "Map the catalogue", ran });
  session.launch({
    description: "Check the links",
    call: { model: "haiku" },
    ran: (log) => work(log, SONNET, 9, random),
  });
  for (const [name, size, model] of [
    ["draft", 60, OPUS],
    ["proofread", 40, SONNET],
    ["publish", 12, HAIKU],
  ]) {
    const steps = Array.from({ length: size }, (_, index) => ({
      label: `${name} page ${index + 1}`,
      ran: [],
      state: index % 25 === 7 ? "error" : "done",
    }));
    const agents = session.workflow(name, steps);
    for (const [index, { transcript }] of agents.entries())
      work(transcript.wait(index / 3), model, 2 + random(8), random);
    session.main.wait(name === "draft" ? 300 : 25).reply(OPUS, { write: 90_000 });
  }
  return session;
}

/** Each person saves their sessions to the folder that is returned. */
export function teamHistory(home, sessions = 120) {
  const random = randomFrom(7);
  const team = join(home.path, "team");
  const logsOf = (person) => join(home.path, person, "projects/logs");
  home.save(crowded(home, random), logsOf(PEOPLE[0]));
  for (let number = 1; number < sessions; number++)
    home.save(ordinary(home, number, random), logsOf(PEOPLE[random(5) % 3]));
  for (const person of PEOPLE) home.run(["save", logsOf(person), "--source", person, "--to", team]);
  return team;
}
