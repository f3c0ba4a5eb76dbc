/** Controls, line and paragraph separators, and the marks that reverse the direction of text. */
export const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function withoutControls(text: string): string {
  return text.replace(UNPRINTABLE, " ");
}
