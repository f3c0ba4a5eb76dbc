import { createHash } from "node:crypto";
import { redactedModel } from "../../aggregator/vendor-prices.js";
import { projectOf } from "../../base/git.js";
import { STAND_IN_KINDS, standIn } from "../../model/model-names.js";

// All that a redacted file or page may hold, by field. A text stays only if it also has the form that its field calls for.

export const DROPPED = Symbol("dropped");

export interface Context {
  /** The object or tuple that holds the text. */
  holder: Record<string, unknown>;
  /** Names that Claude gave to agents. */
  givenNames: ReadonlySet<string>;
}

/** What takes a text's place. With undefined it is hashed, unless it is one of subcost's own words. */
export type Rule = (text: string, context: Context) => string | typeof DROPPED | undefined;

function like(...forms: RegExp[]): (text: string) => string | undefined {
  return (text) => (forms.some((form) => form.test(text)) ? text : undefined);
}

const drop: Rule = () => DROPPED;
const keep: Rule = (text) => text;
const lastPartOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? "";
/** An entry such as `Edit(/srv/shop/**)` holds a path. */
const withoutArguments = (tools: string): string => tools.replace(/\([^)]*\)?/g, "");

const build = like(/^\d+\.\d+\.\d+(, \d+\.\d+\.\d+)*$/);
const messageId = like(/^[\w.:-]{1,200}$/);
const checksum = like(/^[\da-z]+\.[\da-z]+$/);
const variable = like(/^(CLAUDE_CODE|ANTHROPIC)_[A-Z_]+$/);
const configKey = like(/^[\w.-]{1,60}$/);
const toolName = like(/^[\w.*-]{1,200}$/);
const snakeCase = like(/^[a-z]+(_[a-z]+)*$/);

/** What Claude Code and the API say of a run, of its billing and of an error. */
const clientWord = like(
  /^(queued|pending|start|progress|running|done|completed|error|failed|killed|stopped|skipped)$/,
  /^(standard|fast|batch|priority|us|global|not_available|compaction|(advisor_|fallback_)?message)$/,
  /^(five_hour|seven_day(_(opus|sonnet|fable|overage_included))?|spend|rate|rate_limit|overage|unknown|[1-5]\d\d)$/,
  /^(authentication_failed|billing_error|invalid_request|max_output_tokens|overloaded|server_error)$/,
  /^(oauth_org_not_allowed|account_on_hold|verification_required|model_not_found|cloud_credential_error)$/,
);

/** A fork's id is made from its prompt, and a teammate's from its name. These are random. */
const randomId = like(
  /^(main|unattributed|[\da-f]{1,32})$/,
  /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/,
  /^(toolu|srvtoolu|call|wf)_[\w-]+$/,
  /^a(compact|side_question|prompt_suggestion)-[\da-f]+$/,
);

export function redactedId(text: string): string {
  const kind = STAND_IN_KINDS.find((each) => each.startsWith("a") && text.startsWith(`${each}-`));
  return randomId(text) ?? standIn(kind ?? "id", text);
}

const publicModel = like(
  /^(inherit|default|best|opusplan|unknown|(claude[ -])?(haiku|sonnet|opus|fable|mythos)([ .-]\d{1,8})*)(\[1m\])?$/i,
  /^((us|us-gov|eu|apac|jp|au|ca|global)\.)?(anthropic[./])?claude([.-]\d)*-[a-z]+([.@-](\d{1,8}|v\d(:\d)?|latest|preview))*(\[1m\])?$/,
);
const model = (text: string): string => publicModel(text) ?? (text && redactedModel(text));
const level = like(/^(|low|medium|high|xhigh|max|auto|none|unset|true|false|yes|no|on|off|\d{1,9}[kmh]?)$/i);

/** A model, an effort level, a switch or a size, or a list of them. `!` excludes one. */
function setting(text: string): string {
  return text.replace(/[^,!\s][^,]*/g, (each) => level(each) ?? model(each));
}

const typeName = like(/^[\w:.*-]{1,100}$/);
const agentType = (text: string, { givenNames }: Context): string | undefined =>
  givenNames.has(text) ? standIn("name", text) : typeName(text);

const usualFile = like(
  /^(CLAUDE(\.local)?|MEMORY|rules)\.md$/,
  /^(settings(\.local)?|managed-settings|subcost\.config)\.json$/,
);

/** Its last part at most. A log is named after an id, and a definition after its type. */
function file(path: string, context: Context): string {
  const name = lastPartOf(path);
  const [, prefix = "", stem = "", suffix = ""] = /^(agent-)?(.*?)((\.meta)?\.jsonl?(\.gz)?|\.md)?$/s.exec(name) ?? [];
  if (!name || usualFile(name)) return name;
  if (suffix === ".md") return `${agentType(prefix + stem, context) ?? standIn("name", prefix + stem)}${suffix}`;
  return suffix ? `${prefix}${redactedId(stem)}${suffix}` : standIn("file", name);
}

/** Only an agent that lay in a session's folder can go on from another session's. */
function logPath(path: string, context: Context): string {
  return `${/(^|[\\/])subagents[\\/]/.test(path) ? "subagents/" : ""}${file(path, context)}`;
}

/** As it has always been hashed, so that a project's old and new files share a row. */
function folderAs(kind: "project" | "folder", resolved = (path: string): string => path): Rule {
  const isHashed = like(new RegExp(`^${kind}-[\\da-f]{10}$`));
  return (path) =>
    isHashed(path) ?? `${kind}-${createHash("sha256").update(resolved(path)).digest("hex").slice(0, 10)}`;
}

function promptPart(name: string, kind: unknown): string | undefined {
  if (kind === "instructions") return usualFile(lastPartOf(name)) ?? "rules.md";
  return kind === "listing" ? snakeCase(name) : toolName(name);
}

/** A reason is kept if it quotes nothing and names no path. */
const reason = like(/^[a-zA-Z][\w ,()-]*$/);
const warningDetail: Rule = (text, { holder: { kind } }) => {
  if (typeof kind !== "string") return undefined;
  if (["missing-origin", "parent-loop", "missing-transcript", "only-echoed", "agents-in-main"].includes(kind))
    return redactedId(text);
  return build(text) ?? (/^(unreadable|ignored)-/.test(kind) ? reason(text) : undefined);
};

/** subcost's own sentence or line of config, with types, tools and models in it. */
const fixText: Rule = (text, { givenNames }) => {
  const named = [...givenNames].reduce((rest, name) => rest.replaceAll(name, standIn("name", name)), text);
  return withoutArguments(named).replace(/[^\s",]*[\\/@][^\s",]*/g, model);
};

const costPart = like(/^[a-z-]+$/, /^miss:[a-z-]+$/, /^(tool|mcp):[\w.-]+$/);

/** A saved request's context is a list, whose places `packFacts` gives. */
const CONTEXT = ["model", "requestedModel", "effort", "version", "gitBranch", "madeIn"] as const;
const inContext = (field: (typeof CONTEXT)[number]): string => `contexts.${CONTEXT.indexOf(field)}`;

/** By `field`, `parent.field` or `parent.*`. The first part is empty at the top of a value. */
const FIELDS: [fields: string, rule: Rule][] = [
  [
    "title customTitle generatedTitle description label phase filters.workflow onlyWorkflows phaseTitle workflowName workflow.name",
    drop,
  ],
  [`logFolder branch ${inContext("gitBranch")}`, drop],
  // The user's own label, given in order to be shared.
  [".source key.source sessions.source session.source sources.source filters.source advice.sources", keep],

  ["id sessionId sessionIds agentId agentIds parentId parentAgentId warmedBy subjectId", redactedId],
  ["callId toolUseId noticeId runId workflowRunId key.session key.agent key.workflow", redactedId],
  [inContext("madeIn"), redactedId],
  ["shortId", (text, { holder }) => (randomId(String(holder.id)) ? text : redactedId(String(holder.id)).slice(0, -6))],
  ["requests.0 lineIds", messageId],
  ["promptHash firstMessageHash", checksum],

  [`version build ${inContext("version")}`, build],
  ["model models.id callerModel resolvedModel unpricedModels comparedWith", model],
  [`${inContext("model")} ${inContext("requestedModel")}`, model],
  ["groups.models sums.models sums.sonnet sums.haiku", model],
  ["unappliedModel defaultModel scriptModels estimatedModels", model],
  ["adviser", keep],
  // Advice has to name its place, so these cannot be left blank.
  ["site.userFolder", () => "(config folder)"],
  ["subject.workflow", () => "a workflow"],
  ["parentModel movedTo meant suggested options.name modelOverrides.*", model],
  [`effort efforts ${inContext("effort")} value expected ran limit shell.*`, setting],
  ["subject.key setting.key named.key culprit.key modelLadder.key effortLadder.key fields.key", configKey],
  ["status state speed geo tier iterations.type lastError.reason failure", clientWord],
  ["rateLimits.kind limitReadings.kind limitHits.kind window", clientWord],

  ["type types writtenAs agentFiles.name names", agentType],
  ["agentType", (text, context) => (context.holder.name === text ? undefined : agentType(text, context))],
  ["tools narrowed disallowedTools toolLists.* given used", (text) => toolName(withoutArguments(text))],
  ["promptParts.1", (name, { holder }) => promptPart(name, holder[0])],
  ["parts.name", (name, { holder }) => promptPart(name, holder.kind)],
  ["part", costPart],
  // A row's or a workflow's. Any other is hashed.
  ["name", (_, { holder }) => ("key" in holder || "agents" in holder ? DROPPED : undefined)],

  ["cwd project", folderAs("project", projectOf)],
  ["folder addedFolders", folderAs("folder")],
  ["transcripts.path", logPath],
  ["warnings.file", logPath],
  ["file", file],
  ["fix.file places.file", (path, context) => (context.holder.action === "edit-script" ? "" : file(path, context))],
  ["fix.text places.text", fixText],
  ["warnings.detail", warningDetail],
];

export const RULES = new Map(FIELDS.flatMap(([fields, rule]) => fields.split(" ").map((field) => [field, rule])));

/** For the keys of records, by the record's field. */
export const KEY_RULES = new Map<string, (key: string) => string | undefined>([
  ["env", variable],
  ["shell", variable],
  ["modelOverrides", model],
  ["overrides", model],
  ["used", toolName],
  ["breakdown", costPart],
  ["parts", costPart],
]);
