import * as z from "zod/mini";
import { anything, compiledWhenHot, flag, lenient, text } from "../../base/lenient.js";
import { sumBy } from "../../base/lists.js";
import type { PartKind, PromptPart } from "../../model/session.js";
import { textWithin } from "./line-schema.js";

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
