/** Undefined for anything but a JSON object. The parser's own message is dropped, since it quotes the text. */
export function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function lineOfKey({ text }: { text: string }, key: string): number | null {
  const at = text.lastIndexOf(JSON.stringify(key));
  return at < 0 ? null : lineAt(text, at);
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** One character as `\u00e9`. */
export function asEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
