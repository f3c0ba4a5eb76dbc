import type { LoadOptions } from "../history/options.js";

/** Tunes V8 for a run over many logs. A short run skips this, since loading `node:v8` takes a tenth of its time. */
export async function forLongRun<Options extends LoadOptions>(options: Options, holdsAll = false): Promise<Options> {
  const { setFlagsFromString } = await import("node:v8");
  // Left alone, it lets the heap grow to four times what is in use.
  setFlagsFromString(`--heap-growing-percent=${holdsAll ? 30 : 100}`);
  const onProgress = (filesRead: number, files: number): void => {
    // What follows the reading is so short that inlining costs more than it wins.
    if (filesRead === files) setFlagsFromString("--no-turbo-inlining");
    options.onProgress?.(filesRead, files);
  };
  return { ...options, onProgress };
}
