import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { doubtsIn } from "./policy.js";

/** One for each name under `expect` that was not taken as written. */
export function doubtWarnings(rules: Parameters<typeof doubtsIn>[0], file: string | null = null): Warning[] {
  return doubtsIn(rules).map(({ written }) => warning("doubtful-name", file, written));
}
