import type { Outcome } from "../../model/session.js";

const OUTCOME_BY_STATUS = new Map<string | undefined, Outcome>([
  ["completed", "completed"],
  ["failed", "failed"],
  ["killed", "killed"],
  ["stopped", "killed"],
]);

export function outcomeOfStatus(status: string | undefined): Outcome {
  return OUTCOME_BY_STATUS.get(status) ?? "unknown";
}

export interface Notification {
  id: string;
  outcome: Outcome;
  chars: number;
}

/** The background work whose end a message announces, each with the length of its notice. */
export function notificationsIn(message: string): Notification[] {
  if (!message.includes("<task-notification>")) return [];
  return message
    .split("<task-notification>")
    .slice(1)
    .flatMap((notice) => {
      const id = /<task-id>([^<]+)<\/task-id>/.exec(notice)?.[1];
      const outcome = outcomeOfStatus(/<status>(\w+)<\/status>/.exec(notice)?.[1]);
      return id ? [{ id, outcome, chars: notice.length }] : [];
    });
}
