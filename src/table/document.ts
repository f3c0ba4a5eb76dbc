/** A page of output before it has a format. Its text is raw: each format makes it safe in its own way. */
export type Document = Block[];

export type Tone = "bad" | "warn" | "good" | "dim" | "strong";

export type Block = { kind: "headline" | "heading" | "paragraph" | "note"; text: string } | Item | Table;

/** A finding, a suggestion or a problem. */
export interface Item {
  kind: "item";
  title: string;
  tone?: Tone;
  lines: string[];
  /** On a terminal, it stands before the title. */
  mark?: "!" | "?";
  /** Lines to paste into a file. */
  code?: string[];
}

export interface Column {
  title: string;
  /** A heading over neighbouring columns. */
  group?: string;
  isNumeric?: boolean;
  /** A narrower terminal leaves the column out. */
  fromWidth?: number;
  /** It may shrink to this width, by wrapping its text or by cutting its end or its start. */
  shrink?: { to: number; by: "wrap" | "cut" | "cutStart" };
}

export interface TableCell {
  text: string;
  tone?: Tone;
  /** In the first column: it is never cut. It runs on into empty cells, or else takes a line of its own. */
  staysWhole?: boolean;
  /** What to sort by, where the text would not do. */
  value?: number;
}

export interface Row {
  cells: TableCell[];
  isTotal?: boolean;
}

export interface Table {
  kind: "table";
  columns: Column[];
  rows: Row[];
}

export interface ColumnOf<Subject> extends Column {
  cell(subject: Subject, index: number): TableCell | string;
}

export function numeric<Subject>(
  title: string,
  cell: ColumnOf<Subject>["cell"],
  fromWidth?: number,
): ColumnOf<Subject> {
  return { title, isNumeric: true, fromWidth, cell };
}

/** A column that is `false` is left out. */
export function table<Subject>(
  columns: readonly (ColumnOf<Subject> | false)[],
  subjects: readonly Subject[],
  totals: readonly Subject[] = [],
): Table {
  const kept = columns.filter((column) => column !== false);
  const rows = [...subjects, ...totals].map((subject, index) => ({
    cells: kept
      .map((column) => column.cell(subject, index))
      .map((cell) => (typeof cell === "string" ? { text: cell } : cell)),
    isTotal: index >= subjects.length,
  }));
  return { kind: "table", columns: kept, rows };
}

export function section(title: string, blocks: Document): Document {
  return blocks.length > 0 ? [{ kind: "heading", text: title }, ...blocks] : [];
}

/** For a block that only sometimes has something to say. */
export function paragraphs(...texts: (string | false | null | undefined)[]): Document {
  return texts.flatMap((text) => (text ? [paragraph(text)] : []));
}

export function notes(...texts: (string | false | null | undefined)[]): Document {
  return texts.flatMap((text) => (text ? [note(text)] : []));
}

export function headline(text: string): Block {
  return { kind: "headline", text };
}

export function paragraph(text: string): Block {
  return { kind: "paragraph", text };
}

/** The first sentence is the headline, and each other one has a line of its own. */
export function opening([first = "", ...others]: readonly string[]): Document {
  return [headline(first), ...others.map(paragraph)];
}

export function note(text: string): Block {
  return { kind: "note", text };
}

/** What a view needs to know about its reader. */
export interface ViewOptions {
  /** Paths are shown from here, or from the home folder. */
  workingFolder?: string;
  homeFolder?: string;
  listsAll?: boolean;
  /** A web page has room for everything, and no flags to point to. */
  isPage?: boolean;
}
