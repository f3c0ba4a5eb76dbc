import { flatMap, groupBy, sortBy } from "../base/lists.js";
import { scalarText } from "../config/lookup.js";
import type { Definition } from "../store/evidence-schema.js";

/** The share of their words that two descriptions must have in common. */
const NEARLY_THE_SAME = 0.8;
/** Shorter ones differ by a word in any case. */
const FEWEST_WORDS = 4;

/** Each definition whose description is nearly an earlier one's, with that one. */
export function similarDescriptions(definitions: readonly Definition[]): [Definition, Definition][] {
  const described = definitions
    .map((definition) => {
      const text = scalarText(definition.fields.findLast(({ key }) => key === "description")?.value) ?? "";
      return { definition, words: new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu)) };
    })
    .filter(({ words }) => words.size >= FEWEST_WORDS);
  const uses = groupBy(
    flatMap(described, ({ words }) => [...words]),
    (word) => word,
  );
  const byRareWord = new Map<string, typeof described>();
  return described.flatMap((each): [Definition, Definition][] => {
    const words = sortBy([...each.words], (word) => [uses.get(word)?.length ?? 0, word]);
    // Two that are so alike share one of their rarest words, which spares comparing every pair.
    const rare = words.slice(0, words.length - Math.ceil(words.length * NEARLY_THE_SAME) + 1);
    const twin = flatMap(rare, (word) => byRareWord.get(word) ?? []).find((other) => {
      const shared = words.filter((word) => other.words.has(word)).length;
      return shared >= NEARLY_THE_SAME * (words.length + other.words.size - shared);
    });
    if (twin) return [[each.definition, twin.definition]];
    for (const word of rare) byRareWord.set(word, [...(byRareWord.get(word) ?? []), each]);
    return [];
  });
}
