import * as z from "zod/mini";
import { anything, lenient, text } from "../base/lenient.js";
import { textWithin } from "./line-schema.js";

const queuedLine = z.object({ attachment: lenient(z.object({ type: text, prompt: anything })) });

export interface Notification {
  agentId: string;
  chars: number;
}

/** The background agents whose end a message announces, each with the length of its notice. */
export function notificationsIn(message: string): Notification[] {
  return message
    .split("<task-notification>")
    .slice(1)
    .flatMap((notice) => {
      const agentId = /<task-id>([^<]+)<\/task-id>/.exec(notice)?.[1];
      return agentId ? [{ agentId, chars: notice.length }] : [];
    });
}

/** A notice that arrives in the middle of a turn is an attachment. */
export function queuedNotifications(line: object): Notification[] {
  const { attachment } = queuedLine.parse(line);
  return attachment?.type === "queued_command" ? notificationsIn(textWithin(attachment.prompt)) : [];
}
