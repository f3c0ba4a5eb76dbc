import * as z from "zod/mini";
import { anything, flag, lenient, text } from "../base/lenient.js";
import { sumBy } from "../base/lists.js";
import { textWithin } from "./line-schema.js";
import type { PromptPart } from "./types.js";

const tool = z.looseObject({ name: z.string(), defer_loading: flag });

const shapeLine = z.object({ shape: lenient(z.object({ system: anything, tools: lenient(z.array(lenient(tool))) })) });

const attachmentLine = z.object({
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
});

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

/** Collects the sizes of what a transcript's first request was made of. */
export class PromptParts {
  #systemChars = 0;
  #tools: PromptPart[] = [];
  readonly #messages: PromptPart[] = [];

  addShape(line: unknown): void {
    const { shape } = shapeLine.parse(line);
    this.#systemChars = textWithin(shape?.system).length;
    this.#tools = toolParts(shape?.tools ?? []);
  }

  /** A snapshot describes the first request even when it is written after it; other attachments do not. */
  addAttachment(line: unknown, beforeFirstRequest: boolean): void {
    const { attachment, rendered } = attachmentLine.parse(line);
    if (attachment?.type === "prompt_snapshot") {
      this.#systemChars ||= lengthOf(attachment.systemPrompt);
      if (this.#tools.length === 0) this.#tools = toolParts((attachment.tools ?? []).map((item) => item.schema));
    } else if (beforeFirstRequest && attachment?.type === "instructions") {
      for (const file of attachment.files ?? []) {
        this.#messages.push({ kind: "instructions", name: file.path ?? "", chars: file.content?.length ?? 0 });
      }
    } else if (beforeFirstRequest && attachment?.type) {
      const chars = rendered
        ? sumBy(rendered, (item) => textWithin(item.content).length)
        : (attachment.content?.length ?? lengthOf(attachment.addedLines));
      this.#messages.push({ kind: "listing", name: attachment.type, chars });
    }
  }

  addTask(chars: number): void {
    this.#messages.push({ kind: "task", name: "", chars });
  }

  all(): PromptPart[] {
    const system: PromptPart = { kind: "system", name: "", chars: this.#systemChars };
    return [system, ...this.#tools, ...this.#messages].filter((part) => part.chars > 0);
  }
}
