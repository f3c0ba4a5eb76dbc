import { parentPort, workerData } from "node:worker_threads";
import { readBatches } from "./pool.js";

// JSON leaves absent fields out, and is quicker to read back than a structured clone.
for (const batch of readBatches(workerData)) parentPort?.postMessage(JSON.stringify(batch));
