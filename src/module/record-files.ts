import { parseObject } from "../base/json.js";
import { sortBy } from "../base/lists.js";
import { RECORD_SUFFIX } from "../base/own-folders.js";
import type { RecordLine } from "../logs/record/schema.js";
import { TOKEN_KINDS } from "../model/tokens.js";
import type { Host } from "./engine.js";
import { newWriteQueue, paths, pathsIn } from "./surroundings.js";

/** The engine cannot append, so a file is written whole for each line. Short files keep that linear. */
const LINES_IN_A_FILE = 64;

/** One session's folder of records. Each load of the module has files of its own, so no two write the same one. */
export class RecordFiles {
  readonly #writer = Math.random().toString(36).slice(2, 10);
  #ids = 0;
  #file = { number: 0, lines: [] as string[] };
  readonly #inTurn = newWriteQueue();

  readonly folder: string;
  readonly #root: string;
  readonly #session: string;

  constructor(root: string, project: string, session: string) {
    this.folder = paths.join(root, project, session);
    this.#root = root;
    this.#session = session;
  }

  newId(): string {
    return `${this.#writer}-${this.#ids++}`;
  }

  /** In order of time, without a file that cannot be read, or a line that is torn or of a later version. */
  async read(host: Host): Promise<{ lines: RecordLine[]; isWhole: boolean }> {
    // A session can be resumed in another folder than it began in.
    const projects = await pathsIn(host, this.#root);
    const files = await Promise.all(projects.map((project) => pathsIn(host, paths.join(project, this.#session))));
    const own = files.flat().filter((path) => path.endsWith(RECORD_SUFFIX));
    const texts = await Promise.all(own.map((path) => host.fs.read(path).catch(() => "")));
    const written = texts.flatMap((text) => text.split("\n")).filter((line) => line.trim());
    const lines = written.map(parseObject).filter(isLine);
    const isWhole = lines.length === written.length && !texts.includes("");
    return { lines: sortBy(lines, ({ time }) => [time]), isWhole };
  }

  append({ fs }: Host, line: RecordLine): Promise<void> {
    if (this.#file.lines.length === LINES_IN_A_FILE) this.#file = { number: this.#file.number + 1, lines: [] };
    const { number, lines } = this.#file;
    const length = lines.push(`${JSON.stringify(line)}\n`);
    const path = paths.join(this.folder, `${this.#writer}-${number}${RECORD_SUFFIX}`);
    // Where lines have come in meanwhile, the write of the last one takes this one along.
    return this.#inTurn(() => (lines.length === length ? fs.write(path, lines.join("")) : undefined));
  }
}

function isLine(value: Partial<RecordLine> | undefined): value is RecordLine {
  if (value?.version !== 1) return false;
  return (
    value.kind !== "request" ||
    (typeof value.model === "string" && TOKEN_KINDS.every((kind) => Number.isFinite(value.tokens?.[kind])))
  );
}
