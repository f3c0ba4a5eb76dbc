import { parentPort, workerData } from "node:worker_threads";
import { diskCache } from "./cache.js";
import type { Work } from "./pool.js";
import { batchNumbers } from "./pool.js";
import type { FileGroup, RawReading } from "./read-group.js";
import { asText, readGroup } from "./read-group.js";

async function work({ batches, next, cacheFolder }: Work): Promise<void> {
  const cache = cacheFolder === undefined ? undefined : diskCache(cacheFolder);
  for (const number of batchNumbers(next, batches.length)) {
    const results: RawReading[][] = [];
    for (const group of JSON.parse(batches[number] ?? "") as FileGroup[]) {
      results.push((await readGroup(group, cache)).map(asText));
    }
    parentPort?.postMessage([number, results]);
  }
}

void work(workerData);
