import * as z from "zod/mini";
import { sumBy } from "../base/lists.js";
import { anything, compiledWhenHot, flag, lenient, text } from "../base/schemas.js";
import type { Stage } from "../model/facts-schema.js";
import { descriptionHashOf, type PartKind, type PromptPart } from "../model/session.js";
import { type Line, textWithin, timeOf } from "./line-schema.js";

const tool = z.looseObject({ name: z.string(), defer_loading: flag });

const shapeLine = compiledWhenHot(
  z.object({ shape: lenient(z.object({ system: anything, tools: lenient(z.array(lenient(tool))) })) }),
);

const attachmentLine = compiledWhenHot(
  z.object({
    rendered: lenient(z.array(z.object({ content: anything }))),
    attachment: lenient(
      z.object({
        type: text,
        content: text,
        addedLines: lenient(z.array(z.string())),
        files: lenient(z.array(z.object({ path: text, content: text }))),
        systemPrompt: lenient(z.array(z.string())),
        // The description beside `schema` repeats the one inside it.
        tools: lenient(z.array(z.object({ schema: lenient(tool) }))),
      }),
    ),
  }),
);

const lengthOf = (texts: readonly string[] | undefined): number => sumBy(texts ?? [], (item) => item.length);

/** A deferred tool is sent, but stays out of the prompt until it is searched for. */
function toolParts(tools: readonly (z.infer<typeof tool> | undefined)[]): PromptPart[] {
  return tools.flatMap((item) =>
    item && !item.defer_loading
      ? [
          {
            kind: item.name.startsWith("mcp__") ? "mcpTool" : "tool",
            name: item.name,
            chars: JSON.stringify(item).length,
          },
        ]
      : [],
  );
}

export function hasPart(parts: readonly PromptPart[], ...kinds: PartKind[]): boolean {
  return parts.some((part) => kinds.includes(part.kind));
}

const systemPart = (chars: number): PromptPart[] => (chars > 0 ? [{ kind: "system", name: "", chars }] : []);

/** A request's shape has the system prompt and the tools as they were sent, so it replaces a snapshot's. */
export function withShape(parts: readonly PromptPart[], line: unknown): PromptPart[] {
  const { shape } = shapeLine().parse(line);
  return [
    ...systemPart(textWithin(shape?.system).length),
    ...toolParts(shape?.tools ?? []),
    ...parts.filter((part) => !hasPart([part], "system", "tool", "mcpTool")),
  ];
}

/** What an attachment adds to the parts of the first prompt that are known. */
export function partsInAttachment(line: unknown, known: readonly PromptPart[]): PromptPart[] {
  const { attachment, rendered } = attachmentLine().parse(line);
  if (!attachment?.type) return [];
  if (attachment.type === "prompt_snapshot") {
    return [
      ...(hasPart(known, "system") ? [] : systemPart(lengthOf(attachment.systemPrompt))),
      ...(hasPart(known, "tool", "mcpTool") ? [] : toolParts((attachment.tools ?? []).map((item) => item.schema))),
    ];
  }
  if (attachment.type === "instructions") {
    return (attachment.files ?? []).flatMap(({ path = "", content }): PromptPart[] =>
      content ? [{ kind: "instructions", name: path, chars: content.length }] : [],
    );
  }
  const chars = rendered
    ? sumBy(rendered, (item) => textWithin(item.content).length)
    : (attachment.content?.length ?? lengthOf(attachment.addedLines));
  return chars > 0 ? [{ kind: "listing", name: attachment.type, chars }] : [];
}

const listingSchema = z.object({ addedTypes: z.array(z.string()), addedLines: z.array(z.string()) });

/** Each line reads `- <type>: <description> (Tools: …)`. One that does not says nothing. */
export function listingIn(line: Line): Stage | undefined {
  const listing = listingSchema.safeParse(line.attachment).data;
  if (!listing) return undefined;
  const [types, hashes]: [string[], number[]] = [[], []];
  for (const [index, type] of listing.addedTypes.entries()) {
    const [text = "", start] = [listing.addedLines[index], `- ${type}: `];
    const end = text.lastIndexOf(" (Tools: ");
    if (!text.startsWith(start) || end < 0) continue;
    types.push(type);
    hashes.push(descriptionHashOf(text.slice(start.length, end)));
  }
  return types.length > 0 ? { time: timeOf(line), types, hashes } : undefined;
}

/** The name of the skill whose text a forked agent was given as its task. */
export function skillIn(task: string): string | undefined {
  const [, parent = "", name] =
    /^Base directory for this skill: (.*)[\\/]([\w-]+)\r?\n/.exec(task.slice(0, 1000)) ?? [];
  return name && (/[\\/]plugins[\\/]/.test(parent) ? `plugin:${name}` : name);
}
