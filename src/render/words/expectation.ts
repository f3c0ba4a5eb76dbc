import type { Doubt } from "../../model/expectation.js";
import { allowedIn, excludedIn, isReadable } from "../../model/expectation.js";
import { modelName } from "./units.js";

/** Takes the names with commas between them. */
export function expectationText(names: string): string {
  const expected = names.split(",");
  const [allowed, excluded] = [allowedIn(expected), excludedIn(expected)].map((each) =>
    each.map(modelName).join(" or "),
  );
  return excluded ? `${allowed || "any model"} other than ${excluded}` : (allowed ?? "");
}

export function doubtSentence({ written, meant }: Doubt): string {
  if (meant) return `"${written}" under expect is read as ${meant}. Correct it.`;
  return isReadable(written)
    ? `"${written}" under expect is no model that subcost knows. If it is your gateway's, give it a price in subcost.config.json.`
    : `"${written}" under expect cannot be read as a model, so no agent is held to it. Write a name such as haiku, opus-5-6 or !opus.`;
}
