import type { Request } from "../../model/request.js";
import { newRequest } from "../../model/request.js";
import type { RequestLine } from "./schema.js";

/** The module is not told a reply's id, so the line's own stands in. */
export function requestOf(line: RequestLine, version?: string): Request {
  const request = newRequest(`recorded-${line.id}`, line.model, line.tokens, !line.isCutShort);
  request.time = line.time;
  request.endTime = line.endTime;
  request.requestedModel = line.requestedModel;
  request.effort = line.effort;
  request.version = version;
  if (line.tools) request.tools = line.tools;
  return request;
}
