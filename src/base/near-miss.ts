export const bare = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");

/** Whether `typed` is `known` in another letter case or word style, or with one slip of typing. */
export function isNearMiss(typed: string, known: string): boolean {
  const [a, b] = [bare(typed), bare(known)];
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const agreeAfter = (inA: number, inB: number): boolean => a.slice(at + inA) === b.slice(at + inB);
  const swapsNeighbours = a[at] === b[at + 1] && a[at + 1] === b[at] && agreeAfter(2, 2);
  return typed !== known && (agreeAfter(1, 1) || agreeAfter(1, 0) || agreeAfter(0, 1) || swapsNeighbours);
}
