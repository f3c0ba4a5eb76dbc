/** Tunes V8 for a run over many logs. A short run skips this, since loading `node:v8` takes a tenth of its time. */
export async function prepareForLongRun(): Promise<void> {
  const { setFlagsFromString } = await import("node:v8");
  // In a few seconds, V8 spends more on inlining than it wins, and on the cores that are reading.
  setFlagsFromString("--no-turbo-inlining");
  // Left alone, it lets the heap grow to four times what is in use.
  setFlagsFromString("--heap-growing-percent=30");
}
