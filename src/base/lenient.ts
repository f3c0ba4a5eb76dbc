import * as z from "zod/mini";

export type Lenient<Schema extends z.ZodMiniType> = z.ZodMiniCatch<z.ZodMiniOptional<Schema>>;

/** A field of a file that Claude Code owns: absent, null or of another type, it reads as undefined. */
export function lenient<Schema extends z.ZodMiniType>(schema: Schema): Lenient<Schema> {
  // Naming null keeps the commonest odd value off zod's slow path for failures.
  const nullAsAbsent = z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );
  return z.catch(nullAsAbsent, undefined as never) as unknown as Lenient<Schema>;
}

export const text: Lenient<z.ZodMiniString> = lenient(z.string());
export const flag: Lenient<z.ZodMiniBoolean> = lenient(z.boolean());
export const anything: z.ZodMiniOptional<z.ZodMiniUnknown> = z.optional(z.unknown());
