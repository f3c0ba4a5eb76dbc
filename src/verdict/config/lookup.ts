import { isNearMiss } from "../../base/near-miss.js";
import type { Definition, Evidence, Field, SkippedFile } from "../../model/evidence-schema.js";

export function isDefinition(file: Definition | SkippedFile): file is Definition {
  return "fields" in file;
}

const byName = new WeakMap<object, Map<string | null, Definition>>();

export function definitionOf(
  type: string | null,
  { agentFiles }: Pick<Evidence, "agentFiles">,
): Definition | undefined {
  const known =
    byName.get(agentFiles) ??
    new Map(agentFiles.toReversed().flatMap((file) => (isDefinition(file) ? [[file.name, file]] : [])));
  byName.set(agentFiles, known);
  return known.get(type);
}

export function scalarText(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() || undefined : undefined;
}

/** The fields whose lines a finding or a piece of advice can point to. */
const CITED_FIELDS = ["model", "effort", "tools", "omitClaudeMd", "experimental"];

function withoutProse(file: Definition | SkippedFile): Definition | SkippedFile {
  if (!isDefinition(file)) return file;
  const isSlip = ({ key, value }: Field): boolean =>
    /^\S{1,80}$/.test(scalarText(value) ?? "") && (isNearMiss(key, "model") || isNearMiss(key, "effort"));
  const fields = file.fields.filter((field) => CITED_FIELDS.includes(field.key) || isSlip(field));
  return {
    ...file,
    fields: fields.map((field) => ({ ...field, value: isSlip(field) ? scalarText(field.value) : null })),
  };
}

/** As much of a config as bears on one type's verdict, with no prose. It is what subcost may keep. */
export function evidenceFor(type: string | null, { agentFiles, settings, skills, shell, trust }: Evidence): Evidence {
  const matters = (file: Definition | SkippedFile): boolean =>
    isDefinition(file)
      ? file.name === type || file.place.file.split(/[\\/]/).at(-1) === `${type}.md`
      : file.reason === "unreadable" || file.names.some((name) => name === type);
  return {
    agentFiles: agentFiles.filter(matters).map(withoutProse),
    settings: settings.map(({ enabledPlugins: _, cleanupPeriodDays: __, standsAlone: ___, ...file }) => file),
    skills,
    shell,
    trust,
  };
}
