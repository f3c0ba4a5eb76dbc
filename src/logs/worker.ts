import { parentPort, workerData } from "node:worker_threads";
import { readBatches } from "./pool.js";
import { packTranscripts } from "./shapes.js";

for (const { first, transcripts } of readBatches(workerData))
  parentPort?.postMessage([first, packTranscripts(transcripts)]);
