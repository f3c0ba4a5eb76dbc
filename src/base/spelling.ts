import { distance } from "fastest-levenshtein";
import { sortBy } from "./lists.js";

const bare = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");

function swapsNeighbours(a: string, b: string): boolean {
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  return at >= 0 && a === `${b.slice(0, at)}${b[at + 1]}${b[at]}${b.slice(at + 2)}`;
}

/** Whether `typed` is `known` in another letter case or word style, or with one slip of typing. */
export function isNearMiss(typed: string, known: string): boolean {
  const [a, b] = [bare(typed), bare(known)];
  return typed !== known && (distance(a, b) <= 1 || swapsNeighbours(a, b));
}

/** The known word that was likely meant. Undefined when none is much like it. */
export function nearestOf(typed: string, known: readonly string[]): string | undefined {
  const word = bare(typed);
  const isAlike = (other: string): boolean =>
    isNearMiss(typed, other) ||
    distance(word, bare(other)) <= word.length / 3 ||
    (word.length > 2 && (bare(other).startsWith(word) || word.startsWith(bare(other))));
  return sortBy(known.filter(isAlike), (other) => [distance(word, bare(other))])[0];
}
