import * as z from "zod/mini";

export type Lenient<Schema extends z.ZodMiniType> = z.ZodMiniCatch<z.ZodMiniOptional<Schema>>;

/** A field of a file that Claude Code owns: absent, null or of another type, it reads as undefined. */
export function lenient<Schema extends z.ZodMiniType>(schema: Schema): Lenient<Schema> {
  return z.catch(z.optional(schema), undefined as never);
}

export const text: Lenient<z.ZodMiniString> = lenient(z.string());
export const flag: Lenient<z.ZodMiniBoolean> = lenient(z.boolean());
export const anything: z.ZodMiniOptional<z.ZodMiniUnknown> = z.optional(z.unknown());

/** Compiling a schema takes as long as parsing this many values without. */
const USES_BEFORE_COMPILING = 100;

/** Gives the schema, compiled once it has proved to be in heavy use. */
export function compiledWhenHot<Schema extends z.ZodMiniType>(schema: Schema): () => Schema {
  let [uses, current] = [0, schema];
  return () => {
    if (++uses === USES_BEFORE_COMPILING) current = z.compile(schema);
    return current;
  };
}

type Test = (value: unknown) => boolean;

/**
 * Whether a value fits a schema of plain types whose fields may all be absent. It looks only at the fields that a value
 * has. Zod's own check visits every field of the schema and copies nested objects, which took a tenth of a first run.
 */
export function fitTestOf(schema: z.core.$ZodType): Test {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case "unknown":
      return () => true;
    case "string":
      return (value) => typeof value === "string";
    case "boolean":
      return (value) => typeof value === "boolean";
    case "number":
      return Number.isFinite;
    case "optional":
    case "nullable": {
      const fits = fitTestOf(def.innerType);
      const absent = def.type === "nullable" ? null : undefined;
      return (value) => value === absent || fits(value);
    }
    case "union": {
      const options = def.options.map(fitTestOf);
      return (value) => options.some((fits) => fits(value));
    }
    case "array": {
      const fits = fitTestOf(def.element);
      return (value) => Array.isArray(value) && value.every(fits);
    }
    case "object":
      return objectTestOf(new Map(Object.entries(def.shape).map(([name, field]) => [name, fitTestOf(field)])));
    default:
      throw new Error(`No quick test for a schema of type ${def.type}.`);
  }
}

function objectTestOf(fields: ReadonlyMap<string, Test>): Test {
  return (value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
    for (const name in value) if (fields.get(name)?.((value as Record<string, unknown>)[name]) === false) return false;
    return true;
  };
}
