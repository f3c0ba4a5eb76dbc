import { dirname, join } from "node:path";
import { logFolderNameOf } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { entryOf } from "../../base/lists.js";
import { warning } from "../../base/warning.js";
import type { LogFile } from "../find/log-file.js";
import type { LineSink, UnparsedLine } from "../parse/lines.js";
import type { SessionPart } from "../session/transcript.js";
import { eventSchema } from "./event-schema.js";
import { IndentedEvents } from "./indented.js";
import { PrintedSession } from "./printed-session.js";

/** Text with one of these keys is a piece of an event, and no other program's output. */
const PIECE_OF_EVENT = /"(session_id|input_tokens|inputTokens)"\s*:|^\{\s*"type"\s*:/;
const BROKEN =
  "it is neither valid JSON nor one event a line. Look for a comment, a stray comma or NaN, or lines that end in CR alone";

const MIXED = "it mixes UTF-8 and UTF-16, as after PowerShell's >>, and only the first was read";

/** Either way round, the letters of a key are there, with other bytes between them or in pairs. */
function isInOtherEncoding(text: string): boolean {
  const asBytes = text.includes("\0") ? text.replaceAll("\0", "") : Buffer.from(text, "utf16le").toString("latin1");
  return !text.includes("session_id") && asBytes.includes("session_id");
}

/** Sorts the events of one file, pipe or iterable into sessions. */
export class StreamReader implements LineSink {
  readonly #file: LogFile;
  readonly #sessions = new Map<string, PrintedSession>();
  readonly #indented = new IndentedEvents();
  #hasOtherEncoding = false;
  #broken = 0;
  /** Replies that name no session. */
  #strays = 0;
  #foreign = 0;

  constructor(file: LogFile) {
    this.#file = file;
  }

  /** Most lines of a stream with partial messages are a few words of a reply. */
  skips(kind: string, { holds }: UnparsedLine): boolean {
    return kind === "stream_event" && holds('"event":{"type":"content_block_');
  }

  add(value: object): void {
    const event = eventSchema().parse(value);
    const id = event.session_id;
    if (id && event.type) entryOf(this.#sessions, id, () => new PrintedSession(id)).add(event, value);
    else if (event.type === "assistant") this.#strays++;
    else if (!event.type) this.#foreign++;
  }

  /** A job's log puts a time or a name before each line, and a program's own output can run into one. */
  addUnreadable(text?: string): void {
    if (text === undefined) this.#broken++;
    else if (isInOtherEncoding(text)) this.#hasOtherEncoding = true;
    else this.#addText(text);
  }

  #addText(text: string): void {
    const whole = parseObject(text.slice(text.indexOf('{"'), text.lastIndexOf("}") + 1));
    const taken = whole ? false : this.#indented.take(text);
    if (taken === true) return;
    const event = whole ?? (taken ? parseObject(taken) : undefined);
    if (event) this.add(event);
    else if (taken || PIECE_OF_EVENT.test(text)) this.#broken++;
    else this.#foreign++;
  }

  /** Empty when no event came. */
  finish(): SessionPart[] {
    const { path, folder } = this.#file;
    if (this.#indented.isTorn) this.#broken++;
    const warnings = [
      warning("unreadable-file", path, MIXED, Number(this.#hasOtherEncoding)),
      warning("unreadable-lines", path, null, this.#broken + this.#strays),
      warning("other-output", path, null, this.#foreign),
    ].filter(({ count }) => count > 0);
    const parts = [...this.#sessions].map(([id, session]) => {
      const part = session.finish(path);
      const cwd = part.transcripts[0]?.facts.cwd;
      return { id, folder: cwd ? join(dirname(folder), logFolderNameOf(cwd)) : folder, ...part };
    });
    const sessions = parts.filter(({ transcripts }) => transcripts.length > 0);
    if (sessions.length === 0 && this.#broken > 0) throw new Error(BROKEN);
    sessions.at(-1)?.transcripts[0]?.warnings.push(...warnings);
    return sessions;
  }
}
