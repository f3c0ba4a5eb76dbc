import type { core } from "zod/mini";
import { hashInStandIn, hashOfText, modelStandIn, standIn } from "../../model/model-names.js";
import { type AgentLog, idsOf } from "../../model/session.js";
import type { GuardAction } from "../../model/verdict-schema.js";
import type { StoredPart } from "./read.js";
import { type Context, DROPPED, KEY_RULES, RULES, type Rule } from "./redact-rules.js";

type Named = Pick<AgentLog, "id" | "type"> & Partial<Pick<AgentLog, "laterIds" | "typeIsName">>;

const DATE = /^\d{4}-\d\d(-\d\d(T[\d:.]+Z)?)?$/;
const FIELD_NAME = /^[a-z][a-zA-Z\d]*$/;

/** What a kind of value is made of, beside the texts that come from logs and config. */
export interface Shape {
  /** Their enums and literals are subcost's own words, and their records have keys that are not. */
  schemas: readonly core.$ZodType[];
  words?: readonly string[];
  /** In place of a text that is dropped. */
  blank: null | undefined;
}

interface Position extends Context {
  /** The field that holds the text, and the one above it. Lists are passed through, and a tuple's fields are numbered. */
  field: string;
  parent: string;
}

/** Copies any plain value with only the texts that are allowed. One that no rule knows is hashed. */
export class Redactor {
  readonly #words: Set<unknown>;
  readonly #records = new Set<string>();
  readonly #givenNames = new Set<string>();
  readonly #blank: Shape["blank"];

  constructor({ schemas, words = [], blank }: Shape) {
    this.#words = new Set(["", ...words]);
    this.#blank = blank;
    for (const schema of schemas) this.#learn(schema, "");
  }

  /** A teammate's name can stand where a type does, and types are otherwise kept. */
  hideNamesOf(agents: readonly Named[], guardActions: readonly GuardAction[]): void {
    const types = new Map(agents.flatMap((agent) => idsOf(agent).map((id) => [id, agent.type])));
    for (const { type, typeIsName } of agents) if (type && typeIsName) this.#givenNames.add(type);
    for (const { type, subjectId } of guardActions) {
      if (type && types.has(subjectId) && types.get(subjectId) !== type) this.#givenNames.add(type);
    }
  }

  redacted<Value>(value: Value): Value {
    return this.#copy(value, { parent: "", field: "", holder: {}, givenNames: this.#givenNames }) as Value;
  }

  #learn(schema: core.$ZodType, field: string): void {
    const { def } = (schema as core.$ZodTypes)._zod;
    if (def.type === "enum") for (const word of Object.values(def.entries)) this.#words.add(word);
    if (def.type === "literal") for (const word of def.values) this.#words.add(word);
    if (def.type === "record") this.#records.add(field);
    if (def.type === "object") for (const [name, each] of Object.entries(def.shape)) this.#learn(each, name);
    for (const inner of Object.values(def).flat()) if (inner?._zod) this.#learn(inner, field);
  }

  #copy(value: unknown, place: Position): unknown {
    if (typeof value === "string") return this.#text(value, place);
    if (!value || typeof value !== "object") return value;
    const inner = (holder: object, field: string): Position => ({
      parent: place.field,
      field,
      holder: holder as Context["holder"],
      givenNames: place.givenNames,
    });
    if (!Array.isArray(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, each]) => [this.#key(key, place), this.#copy(each, inner(value, key))]),
      );
    }
    return value.map((item) =>
      Array.isArray(item)
        ? item.map((each, index) => this.#copy(each, inner(item, String(index))) ?? (each === undefined ? each : null))
        : this.#copy(item, place),
    );
  }

  #key(key: string, place: Position): string {
    const rule = KEY_RULES.get(place.field);
    const isField = !this.#records.has(place.field) && FIELD_NAME.test(key);
    return rule?.(key) ?? (isField || this.#words.has(key) ? key : standIn("name", key));
  }

  #text(text: string, place: Position): string | null | undefined {
    const { parent, field } = place;
    const rule: Rule | undefined = RULES.get(`${parent}.${field}`) ?? RULES.get(`${parent}.*`) ?? RULES.get(field);
    const kept = rule?.(text, place);
    if (kept === DROPPED) return this.#blank;
    return kept ?? (this.#words.has(text) || DATE.test(text) ? text : standIn("name", text));
  }
}

/**
 * Gives redacted parts back each id and name that another part has in plain.
 * An agent whose id was hidden is then one agent with its plain copy, and keeps its saved evidence.
 */
export function unmasked(parts: StoredPart[]): StoredPart[] {
  const redacted = parts.filter(({ notes }) => notes?.isRedacted);
  if (parts.length === 1 || redacted.length === 0) return parts;
  const standIns = [...textsIn(redacted)].filter(hashInStandIn);
  const hashes = new Set(standIns.map(hashInStandIn));
  const hidesModels = standIns.some((text) => text.startsWith("model-"));
  const originals = new Map<string | undefined, string>();
  for (const text of textsIn(parts)) {
    if (hashInStandIn(text)) continue;
    for (const hash of [hashOfText(text), hidesModels && hashInStandIn(modelStandIn(text))]) {
      if (hash && hashes.has(hash)) originals.set(hash, text);
    }
  }
  if (originals.size === 0) return parts;
  const originalOf = (text: string): string => originals.get(hashInStandIn(text)) ?? text;
  return parts.map((part) => (part.notes?.isRedacted ? (withTexts(part, originalOf) as StoredPart) : part));
}

function textsIn(value: unknown, texts = new Set<string>()): Set<string> {
  if (typeof value === "string") texts.add(value);
  else if (value instanceof Map) textsIn([...value], texts);
  else if (value && typeof value === "object") for (const field of Object.values(value)) textsIn(field, texts);
  return texts;
}

function withTexts(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === "string") return replace(value);
  if (Array.isArray(value)) return value.map((item) => withTexts(item, replace));
  if (value instanceof Map) return new Map(withTexts([...value], replace) as [unknown, unknown][]);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(withTexts(Object.entries(value), replace) as [string, unknown][]);
}
