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
