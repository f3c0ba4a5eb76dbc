import { parentPort, workerData } from "node:worker_threads";
import { leaveUnread } from "../../verdict/config/claude-config.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { Auditor } from "../audit.js";
import { entriesOfCluster } from "./digests.js";
import { numbersTaken, type Work } from "./threads.js";

async function work({ terms, clusters, next }: Work): Promise<void> {
  const auditor = new Auditor(terms.options, terms.digests.depth === "activity" ? leaveUnread : readAgentsFolder);
  for (const number of numbersTaken(next, clusters.length)) {
    parentPort?.postMessage([number, await entriesOfCluster(JSON.parse(clusters[number] ?? ""), auditor, terms)]);
  }
}

void work(workerData);
