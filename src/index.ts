export { SubcostError } from "./base/errors.js";
export type { Warning } from "./base/warning-schema.js";
export type { Advice } from "./insight/schema.js";
export { type CheckOptions, type CheckResult, check } from "./results/check.js";
export { type ReportOptions, report } from "./results/report.js";
export type { Agent, Report, Session } from "./results/schema.js";
export { type Summary, type SummaryOptions, summary } from "./results/summary.js";
export type { Spend } from "./spend/schema.js";
export type { Check, Finding } from "./verdict/schema.js";
