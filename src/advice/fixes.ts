import type { Fix } from "../model/advice-schema.js";
import { newestBuild } from "../model/builds.js";
import type { Definition, Written } from "../model/evidence-schema.js";
import { definitionOf } from "../verdict/config/lookup.js";
import type { JudgedAgent, SessionContext } from "../verdict/session.js";
import type { Site } from "./adviser.js";

/** A file that exists, with the line to change. Without a line, one is added. */
export interface Spot {
  file: string;
  line?: number;
  isElsewhere?: true;
}

/** A setting or a variable that is in force. One from the shell is written nowhere. */
export interface InForce {
  key: string;
  spot?: Spot;
}

/** The type's definition as it is today. Of someone else's session, only what was saved with it is known. */
export function ownDefinitionOf({ log, session, judged }: JudgedAgent): Definition | undefined {
  const definition = session.log.saved?.isForeign
    ? judged?.situation.definition
    : definitionOf(log.type, session.config);
  return definition?.scope === "project" || definition?.scope === "user" ? definition : undefined;
}

export function siteOf({ config, log }: SessionContext): Site {
  const site: Site = config.isHere ? { project: config.workingFolder, isHere: true } : { project: log.cwd ?? "" };
  const version = newestBuild(log.agents.map((agent) => agent.version));
  if (version) site.version = version;
  if (config.isOwn && config.configFolder) site.userFolder = config.configFolder;
  return site;
}

function spotOf({ session }: JudgedAgent, file: string, line: number | undefined): Spot {
  if (!session.log.saved?.isForeign) return { file, line };
  return { file: /\.claude[\\/].*|[^\\/]*$/.exec(file)?.[0] ?? "", line, isElsewhere: true };
}

/** Where a field of the run's own definition is, or would go. */
export function fieldOf(run: JudgedAgent, key?: string): Spot | undefined {
  const definition = ownDefinitionOf(run);
  return definition && spotOf(run, definition.place.file, definition.fields.findLast((each) => each.key === key)?.line);
}

export function inForce(run: JudgedAgent, key: string, written: Written | undefined): InForce | undefined {
  const place = written?.place;
  return written && { key, spot: place ? spotOf(run, place.file, place.line ?? undefined) : undefined };
}

/** In the project when the runs share one, else in the user's own config. A project that is not here gets no path. */
function fileAt(site: Site, inProject: string, inUserFolder: string): Pick<Fix, "file" | "isElsewhere"> {
  if (site.project === undefined && site.userFolder) return { file: within(site.userFolder, inUserFolder) };
  return site.project && site.isHere
    ? { file: within(site.project, inProject) }
    : { file: inProject, isElsewhere: true };
}

/** Not `node:path`, which the page does not have. */
function within(folder: string, path: string): string {
  const separator = /^(\w:)?\\/.test(folder) ? "\\" : "/";
  return [folder.replace(/[\\/]$/, ""), ...path.split("/")].join(separator);
}

export function fieldFix({ line, ...spot }: Spot, key: string, value: string): Fix {
  return { action: line ? "replace" : "add-field", ...spot, line: line ?? null, text: `${key}: ${value}` };
}

export function settingsFix(site: Site, action: "add-setting" | "add-variable", key: string, value: unknown): Fix {
  const file = fileAt(site, ".claude/settings.json", "settings.json");
  return { action, ...file, line: null, text: `"${key}": ${JSON.stringify(value)}` };
}

/** Changes a setting where it is written. A variable of the shell is overruled from the settings. */
export function changeFix(site: Site, { key, spot }: InForce, value: unknown): Fix {
  if (!spot) return settingsFix(site, "add-variable", key, value);
  return { action: "replace", ...spot, line: spot.line ?? null, text: `"${key}": ${JSON.stringify(value)}` };
}

/** A standing instruction for the main conversation, for what no setting can do. */
export function instructionFix(site: Site, text: string): Fix {
  return { action: "append", ...fileAt(site, "CLAUDE.md", "CLAUDE.md"), line: null, text };
}

export function definitionFix(site: Site, fields: Record<string, string> & { name: string }, body: string): Fix {
  const lines = Object.entries(fields).map(([key, value]) => `${key}: ${value}`);
  const file = fileAt(site, `.claude/agents/${fields.name}.md`, `agents/${fields.name}.md`);
  return { action: "create", ...file, line: null, text: ["---", ...lines, "---", body].join("\n") };
}
