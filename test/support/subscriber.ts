import { Home } from "./home.js";
import { OPUS, SONNET, START } from "./logs.js";

export const RESET = START + 2 * 3_600_000;

/** Readings as the status line would have kept them, each a time and a percent. */
export function writeReadings(home, session, readings, resetsAt = RESET) {
  const lines = readings.map(([time, percent, reset = resetsAt], index) => {
    const limits = [{ kind: "five_hour", percent, resetsAt: reset }];
    return `${JSON.stringify({ version: 1, id: `r${index}`, time: time + 1, kind: "reading", logFolder: home.logs, limits })}\n`;
  });
  home.write({ [`data/subcost/records/shop/${session.id}/status.record.jsonl`]: lines.join("") }, new Date());
}

/** From 10%, an agent on Opus takes 30 points, and then one on Sonnet 12. */
export function subscriber(time = START, resetsAt = RESET) {
  const home = new Home();
  const session = home.session({ time });
  const readings = [];
  const work = (model, before, after) => (transcript) => {
    readings.push([transcript.time, before]);
    readings.push([transcript.reply(model, { input: 100_000, output: 100_000 }).time, after]);
  };
  const dear = session.launch({ id: "a1", ran: work(OPUS, 10, 40) });
  session.launch({ id: "a2", call: { model: "sonnet" }, ran: work(SONNET, 40, 52) });
  writeReadings(home.save(session), session, readings, resetsAt);
  return { home, session, dear, readings };
}
