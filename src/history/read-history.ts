import { readAgentsFolder } from "../config/definitions.js";
import type { Found } from "../logs/find/targets.js";
import type { DigestRequest } from "./history.js";
import { type History, historyOf } from "./history.js";
import type { LoadOptions } from "./options.js";

/** `historyOf` with the definitions on disk. It stands apart because the status line can afford no YAML parser. */
export function readHistory(found: Found, options: LoadOptions, request: DigestRequest): Promise<History> {
  return historyOf(found, options, request, readAgentsFolder);
}
