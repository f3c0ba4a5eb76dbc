import { SubcostError } from "../base/errors.js";
import { distinct } from "../base/lists.js";
import type { Warning } from "../base/warning-schema.js";
import type { Digest } from "../digest/digest.js";

export function refusalOf(unreadable: Warning | undefined): SubcostError | undefined {
  const reason = unreadable?.detail ?? "it does not hold lines of JSON in UTF-8";
  return unreadable && new SubcostError(`Cannot read ${unreadable.file}: ${reason}.`);
}

/** Watches the sessions go by: $0 would be a wrong answer for logs that hold something subcost cannot read. */
export class EmptinessCheck {
  #hasRequests = false;
  #hasStart = false;
  readonly #warnings: Warning[] = [];

  see(session: Digest): void {
    this.#hasRequests ||= session.runs.some(({ cells }) => cells.length > 0);
    this.#hasStart ||= session.startedAt !== undefined;
    if (!this.#hasRequests) for (const each of session.warnings) this.#warnings.push(each);
  }

  refuseIfUnread(): void {
    if (this.#hasRequests) return;
    const lacking = this.#warnings.filter(({ kind }) => kind === "no-usage");
    if (lacking[0]) {
      const builds = distinct(lacking.map(({ detail }) => detail)).join(", ") || "of an unknown build";
      throw new SubcostError(
        `This version does not understand these logs: the replies that Claude Code ${builds} wrote in ${lacking[0].file} ` +
          "hold no token counts where it looks for them.\nA newer subcost may read them.",
      );
    }
    const error = refusalOf(
      this.#warnings.find(({ kind }) => kind === "unreadable-file" || kind === "unreadable-lines"),
    );
    if (error && !this.#hasStart) throw error;
  }
}
