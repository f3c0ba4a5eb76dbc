type Fields = Readonly<Record<string, unknown>>;

const isAbsent = (value: unknown): boolean => value === undefined || value === null;
const isText = (value: unknown): boolean => typeof value === "string" || value === undefined || value === null;
const isFlag = (value: unknown): boolean => typeof value === "boolean" || value === undefined || value === null;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether the line schema would find nothing to take out. A test holds the two to the same fields. */
export function isSound(value: object): boolean {
  const line = value as Fields;
  const { forkedFrom, message } = line;
  return (
    isText(line.type) &&
    isText(line.subtype) &&
    isText(line.uuid) &&
    isText(line.timestamp) &&
    isText(line.cwd) &&
    isText(line.version) &&
    isText(line.gitBranch) &&
    isText(line.sessionId) &&
    isText(line.requestSessionId) &&
    isText(line.requestId) &&
    isText(line.requestedModel) &&
    isText(line.effort) &&
    isFlag(line.isMeta) &&
    isFlag(line.isSidechain) &&
    isFlag(line.isCompactSummary) &&
    (isFields(forkedFrom) ? isText(forkedFrom.sessionId) : isAbsent(forkedFrom)) &&
    (isFields(message) ? isSoundMessage(message) : isAbsent(message))
  );
}

function isSoundMessage({ id, role, model, stop_reason, content, usage }: Fields): boolean {
  return (
    isText(id) &&
    isText(role) &&
    isText(model) &&
    isText(stop_reason) &&
    (Array.isArray(content) ? content.every(isSoundBlock) : isText(content)) &&
    (isAbsent(usage) || isSoundUsage(usage))
  );
}

function isSoundBlock(block: unknown): boolean {
  if (!isFields(block)) return false;
  const { type, text, thinking, id, name, tool_use_id, is_error } = block;
  return (
    isText(type) &&
    isText(text) &&
    isText(thinking) &&
    isText(id) &&
    isText(name) &&
    isText(tool_use_id) &&
    isFlag(is_error)
  );
}

function isSoundUsage(usage: unknown): boolean {
  if (!isFields(usage)) return false;
  const { cache_creation, server_tool_use, iterations } = usage;
  return (
    isText(usage.speed) &&
    isText(usage.inference_geo) &&
    isText(usage.service_tier) &&
    (isFields(cache_creation) || isAbsent(cache_creation)) &&
    (isFields(server_tool_use) || isAbsent(server_tool_use)) &&
    (Array.isArray(iterations) ? iterations.every(isSoundIteration) : isAbsent(iterations))
  );
}

function isSoundIteration(step: unknown): boolean {
  return isFields(step) && isText(step.type) && isText(step.model) && isSoundUsage(step);
}
