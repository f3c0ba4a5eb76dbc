import { createHash } from "node:crypto";
import { groupBy, sortBy } from "../../base/lists.js";
import type { ExploredSession, History } from "../../results/explore.js";
import type { ViewOptions } from "../document.js";
import { printable } from "../printable.js";
import { basisNotes } from "../words/notes.js";
import { count, usd, whole } from "../words/units.js";
import { agentViewOf } from "./agent-view.js";
import type { SessionBrief } from "./history-view.js";
import { historyViewOf } from "./history-view.js";
import type { PageData } from "./page-data.js";
import { notableAgents, sessionViewOf } from "./session-view.js";

/** The build fills these in from `page/`. */
declare const SUBCOST_PAGE_SCRIPT: string;
declare const SUBCOST_PAGE_STYLE: string;

/** What the sessions' and the agents' views may take together. */
const MOST_BYTES = 6_000_000;
const LOGO = '<svg viewBox="0 0 16 16" aria-hidden="true"><path d="M1 2h14v3H1zM1 7h9v3H1zM1 12h4v3H1z"/></svg>';

/** The view of a session, or of one of its agents, as JSON. */
interface Piece {
  sessionId: string;
  agentId?: string;
  costUsd: number;
  json: string;
}

/** Takes in sessions one by one, and keeps the views of the dearest that fit. */
export class PageBuilder {
  readonly #options: ViewOptions;
  readonly #briefs: SessionBrief[] = [];
  #pieces: Piece[] = [];
  #bytes = 0;
  /** Whatever cost no more than this has been left out. */
  #floorUsd = -1;

  constructor(options: ViewOptions) {
    this.#options = { ...options, workingFolder: "\0", isPage: true };
  }

  async add({ open, ...brief }: ExploredSession): Promise<void> {
    this.#briefs.push(brief);
    if (brief.total.costUsd <= this.#floorUsd) return;
    const session = await open();
    const options = { ...this.#options, workingFolder: session.project ?? "\0" };
    const agents = notableAgents(session, options);
    this.#keep({ sessionId: session.id, costUsd: session.total.costUsd }, sessionViewOf(session, agents, options));
    for (const agent of agents) {
      const { id: agentId, total, detail } = agent;
      if (detail && total.costUsd > this.#floorUsd) {
        this.#keep(
          { sessionId: session.id, agentId, costUsd: total.costUsd },
          agentViewOf(agent, detail, session, options),
        );
      }
    }
    if (this.#bytes > 2 * MOST_BYTES) this.#trim();
  }

  #keep(piece: Omit<Piece, "json">, view: object): void {
    const json = compactJson(view);
    this.#pieces.push({ ...piece, json });
    this.#bytes += Buffer.byteLength(json);
  }

  /** No agent costs more than its session, so a session's view is the last of its own to go. */
  #trim(): void {
    if (this.#options.listsAll) return;
    this.#pieces = sortBy(this.#pieces, ({ costUsd, agentId }) => [-costUsd, agentId === undefined ? 0 : 1]);
    while (this.#bytes > MOST_BYTES && this.#pieces.length > 1) {
      const { json = "", costUsd = 0 } = this.#pieces.pop() ?? {};
      this.#bytes -= Buffer.byteLength(json);
      this.#floorUsd = Math.max(this.#floorUsd, costUsd);
    }
  }

  finish(history: History, hasHistory: boolean): string {
    this.#trim();
    const sessions = [...groupBy(this.#pieces, (piece) => piece.sessionId)].flatMap(
      ([id, pieces]): PageData["sessions"] => {
        const own = pieces.find(({ agentId }) => agentId === undefined);
        const agents = pieces.flatMap(({ agentId, json }) =>
          agentId === undefined ? [] : [[agentId, JSON.parse(json)]],
        );
        return own ? [[id, { ...JSON.parse(own.json), agents }]] : [];
      },
    );
    const [, only] = hasHistory ? [] : (sessions[0] ?? []);
    only?.below.push(...basisNotes(history, this.#options));
    const omission =
      `To keep this page small, sessions and agents that cost about ${usd(this.#floorUsd)} or less have no view of their own: ` +
      `${whole(this.#briefs.length - sessions.length)} of ${count(this.#briefs.length, "session")} are only listed. Every total includes them.`;
    const data: PageData = {
      history: only ? undefined : historyViewOf(history, this.#briefs, this.#options),
      sessions,
      omission: this.#floorUsd >= 0 ? omission : undefined,
    };
    return documentOf(data, only ?? data.history);
  }
}

/** Leaves out what only a terminal's layout needs, and makes log text one harmless line. */
function compactJson(value: object): string {
  return JSON.stringify(value, (key, field) => {
    if (field === false || key === "shrink" || key === "dropsBelow") return undefined;
    return typeof field === "string" ? printable(field) : key === "value" ? Number(field?.toPrecision(6)) || 0 : field;
  });
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** One file that needs nothing else. Its policy forbids every request, and every script but its own. */
function documentOf(data: PageData, first: { name: string; headline: string } | undefined): string {
  const scriptHash = createHash("sha256").update(SUBCOST_PAGE_SCRIPT).digest("base64");
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<link rel="icon" href="data:,"><title>${escaped(first?.name ?? "")} · subcost</title><style>${SUBCOST_PAGE_STYLE}</style></head>
<body><header>${LOGO}<b>subcost</b><nav aria-label="Trail"></nav></header>
<main><noscript><h1>${escaped(first?.headline ?? "")}</h1><p>The rest of this page needs JavaScript.</p></noscript></main>
<script type="application/json" id="data">${compactJson(data).replaceAll("<", "\\u003c")}</script>
<script>${SUBCOST_PAGE_SCRIPT}</script></body></html>
`;
}
