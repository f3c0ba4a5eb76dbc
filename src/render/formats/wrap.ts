import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

export function widthOf(text: string): number {
  return /^[ -~─-╿≥×·█]*$/.test(text) ? text.length : stringWidth(text);
}

export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  return `${wrapAnsi(text, Math.max(1, width - 1), { hard: true, wordWrap: false, trim: false }).split("\n")[0]}…`;
}

/** In prose a path is never broken, so that it can be copied: one that is too long runs over. */
export function wrapped(text: string, width: number, breaksPaths = false): string[] {
  if (widthOf(text) <= width) return [text];
  const isKept = (line: string): boolean => widthOf(line) <= width || (!breaksPaths && /^(?!arn:).*[\\/]/.test(line));
  return wrapAnsi(text, width)
    .split("\n")
    .flatMap((line) => (isKept(line) ? [line] : wrapAnsi(line, width, { hard: true }).split("\n")));
}
