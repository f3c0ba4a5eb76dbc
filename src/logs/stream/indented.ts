/** What a line of indented JSON holds, behind whatever a job's log puts before it. */
const JSON_PART = /".*|(?:[[\]{}]+|(?<= )(?:-?\d[\d.e+-]*|true|false|null)),?$/;

/** Puts events together that a job's log holds indented, over many lines, and with a time before each. */
export class IndentedEvents {
  readonly #lines: string[] = [];
  /** Each object and list that is open: its first line, and whether it names a session as an event does. */
  readonly #open: { at: number; isEvent: boolean }[] = [];

  /** An event that has begun, and not ended. */
  get isTorn(): boolean {
    return this.#open.some(({ isEvent }) => isEvent);
  }

  /** Returns an event's text at its last line, and otherwise whether the line is part of any JSON. */
  take(line: string): string | boolean {
    const part = JSON_PART.exec(line)?.[0];
    if (part === undefined || (this.#open.length === 0 && part !== "{")) return false;
    this.#lines.push(part);
    const innermost = this.#open.at(-1);
    if (innermost && part.startsWith('"session_id"')) innermost.isEvent = this.#lines[innermost.at] === "{";
    if (/[[{]$/.test(part)) this.#open.push({ at: this.#lines.length - 1, isEvent: false });
    if (!innermost || !/^[\]}]/.test(part)) return true;

    this.#open.pop();
    // Other output can leave a brace open, so an event need not be the outermost value.
    const isInOtherValue =
      this.#open.length > 0 && (!innermost.isEvent || this.#lines[this.#open.at(-1)?.at ?? 0] !== "{");
    if (isInOtherValue) return true;
    const text = this.#lines.splice(innermost.at).join("\n").replace(/,$/, "");
    return innermost.isEvent ? text : true;
  }
}
