import type { LoadOptions } from "../history/options.js";

/** Later Node versions have no such flag, and would print an error. */
const HAS_INTERRUPT_BUDGET = process.versions.node.startsWith("20.");

/** Tunes V8 for a run over many logs. A short run skips this, since loading `node:v8` takes a tenth of its time. */
export async function forLongRun<Options extends LoadOptions>(options: Options, holdsAll = false): Promise<Options> {
  const { setFlagsFromString } = await import("node:v8");
  // Left alone, it lets the heap grow to four times what is in use.
  setFlagsFromString(`--heap-growing-percent=${holdsAll ? 30 : 100}`);
  // Left alone, the optimizing compiler takes a third of the processor's time, mostly for inlining.
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=200 --max-inlined-bytecode-size-absolute=600");
  const onProgress = (filesRead: number, files: number): void => {
    // While every core is reading, only the hottest code is worth compiling.
    if (HAS_INTERRUPT_BUDGET && filesRead === 0) setFlagsFromString("--interrupt-budget=1500000");
    options.onProgress?.(filesRead, files);
  };
  return { ...options, onProgress };
}
