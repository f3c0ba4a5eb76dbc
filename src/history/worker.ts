import { parentPort, workerData } from "node:worker_threads";
import { Digester } from "./digester.js";
import type { Work } from "./pool.js";
import { numbersTaken } from "./pool.js";

async function work({ terms, clusters, next }: Work): Promise<void> {
  const digester = new Digester(terms);
  for (const number of numbersTaken(next, clusters.length)) {
    parentPort?.postMessage([number, await digester.entriesOf(JSON.parse(clusters[number] ?? ""))]);
  }
}

void work(workerData);
