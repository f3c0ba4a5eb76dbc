/** What the guard did about a launch or an agent that broke the policy. */
export interface GuardAction {
  action: "warned" | "corrected" | "refused" | "ended";
  rule: "expect" | "maxAgents" | "maxCost" | "maxAgentCost" | "maxLimitPercent";
  /** The call for a launch, or the agent. */
  subjectId: string;
  type: string | null;
  /** For `expect`: the model that it would have run on, or ran on. */
  model?: string;
  /** The policy's value: models with commas between them, or a number. */
  limit: string | number;
  /** What was held against that number. For `expect`, 0 says that no request went to the model. */
  actual?: number;
  /** For `maxLimitPercent`: the kind of the window. */
  window?: string;
  /** Where the rule is written. Absent for a flag. */
  location?: { file: string; line: number | null };
}

/** The plugin's module sets this variable to the id of the session that it guards. */
export const MODULE_VARIABLE = "SUBCOST_MODULE";
/** And this one to the model of that session's main conversation. */
export const MAIN_MODEL_VARIABLE = "SUBCOST_MAIN_MODEL";

/** How the guard begins to say that it corrected a launch. A stream shows a correction only by these words. */
export const CORRECTED_LAUNCH = "Corrected the model of a launch of ";
