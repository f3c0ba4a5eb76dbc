import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

export function widthOf(text: string): number {
  return /^[ -~─-╿≥×·█]*$/.test(text) ? text.length : stringWidth(text);
}

export function pathsIn(text: string): string[] {
  return text.split(" ").filter((word) => /[\\/]/.test(word) && !word.startsWith("arn:"));
}

/** A path is never broken, so that it can be copied: one that is too long runs over. */
export function wrapped(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const breakLong = (line: string): string[] =>
    widthOf(line) <= width || pathsIn(line).length > 0 ? [line] : wrapAnsi(line, width, { hard: true }).split("\n");
  return wrapAnsi(text, width).split("\n").flatMap(breakLong);
}
