import type * as z from "zod/mini";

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
