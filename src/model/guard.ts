/** What subcost's hook did about a launch or an agent that broke the policy. */
export interface GuardAction {
  action: "warned" | "corrected" | "refused" | "ended";
  rule: "expect" | "maxAgents" | "maxCost" | "maxAgentCost";
  /** The call for a launch, or the agent. */
  subjectId: string;
  type: string | null;
  /** For `expect`: the model that it would have run on, or ran on. */
  model?: string;
  /** The policy's value: models with commas between them, or a number. */
  limit: string | number;
  actual?: number;
  /** Where the rule is written. Absent for a flag. */
  location?: { file: string; line: number | null };
}
