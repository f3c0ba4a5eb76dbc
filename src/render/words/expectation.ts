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

export function doubtSentence({ written, meant, isType }: Doubt): string {
  if (isType) return `Not guarding by "${written}" under expect, which is no agent type here. Did you mean ${meant}?`;
  if (meant) return `"${written}" under expect is read as ${meant}. Correct it.`;
  return isReadable(written)
    ? `"${written}" under expect is no model that subcost knows. If it is your gateway's, give it a price in subcost.config.json.`
    : `Not guarding by "${written}" under expect, which cannot be read as a model. Write it as haiku, "haiku or sonnet" or "not opus".`;
}
