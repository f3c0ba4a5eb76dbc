import { parentPort, workerData } from "node:worker_threads";
import { leaveUnread } from "../config/claude-config.js";
import { readAgentsFolder } from "../config/definitions.js";
import { Digester } from "./digester.js";
import type { Work } from "./pool.js";
import { numbersTaken } from "./pool.js";

async function work({ terms, clusters, next }: Work): Promise<void> {
  const digester = new Digester(terms, terms.depth === "activity" ? leaveUnread : readAgentsFolder);
  for (const number of numbersTaken(next, clusters.length)) {
    parentPort?.postMessage([number, await digester.entriesOf(JSON.parse(clusters[number] ?? ""))]);
  }
}

void work(workerData);
