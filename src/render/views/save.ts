import type { SaveResult } from "../../results/save.js";
import type { Document, ViewOptions } from "../document.js";
import { headline, note, paragraph } from "../document.js";
import { count, shortPath, whole } from "../words/units.js";

export function saveView(
  { sessions, folder, bytes, isRedacted, unredacted }: SaveResult,
  options: ViewOptions,
): Document {
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
  const counts = `${whole(sessions.new)} new, ${whole(sessions.changed)} changed and ${whole(sessions.unchanged)} unchanged`;
  return [
    headline(
      `Saved ${count(sessions.new + sessions.changed, "session")}${isRedacted ? ", redacted," : ""} to ${shortPath(folder, options)}`,
    ),
    note(`${counts}: ${size} in all.`),
    ...(unredacted > 0
      ? [
          paragraph(
            `Before you share it: the folder still holds ${count(unredacted, "session")} saved without --redact.`,
          ),
        ]
      : []),
  ];
}
