import { distance } from "fastest-levenshtein";
import { sortBy } from "./lists.js";
import { bare, isNearMiss } from "./near-miss.js";

/** The known word that was likely meant. Undefined when none is much like it. */
export function nearestOf(typed: string, known: readonly string[]): string | undefined {
  const word = bare(typed);
  const isAlike = (other: string): boolean =>
    isNearMiss(typed, other) ||
    distance(word, bare(other)) <= word.length / 3 ||
    (word.length > 2 && (bare(other).startsWith(word) || word.startsWith(bare(other))));
  return sortBy(known.filter(isAlike), (other) => [distance(word, bare(other))])[0];
}
