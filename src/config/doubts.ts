import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { Doubt } from "../model/expectation.js";
import { doubtsAbout } from "../model/expectation.js";

const ARROW = " → ";

/** A type's detail has the type that was meant too. */
export function doubtWarning({ written, meant, isType }: Doubt, file: string | null = null): Warning {
  return isType ? warning("doubtful-type", file, written + ARROW + meant) : warning("doubtful-name", file, written);
}

export function doubtsOfWarning({ kind, detail }: Warning): Doubt[] {
  if (kind === "doubtful-name") return doubtsAbout(detail ?? "");
  const [written = "", meant = null] = detail?.split(ARROW) ?? [];
  return kind === "doubtful-type" ? [{ written, meant, isType: true }] : [];
}
