// The part of Claude Code's plugin API that the module uses, and what the rest of the module sees of it.

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  /** Early builds do not say how long a write lasts. */
  ephemeral_1h_input_tokens?: number;
  /** The model that answered. A compaction has none. */
  model?: string;
}

/** A request that is about to be sent. The main conversation has no agent id. */
export interface Step {
  turnId: string;
  index: number;
  agentId?: string;
  model: string;
  effort?: string | number;
}

export interface StepResult {
  turnId: string;
  index: number;
  answer: string;
  toolUses: readonly { name: string }[];
  stopReason: string | null;
  usage: Usage | null;
}

export type Chunk = { kind: "text"; index: number; text: string } | { kind: "stop"; stopReason: string; usage: null };

export interface Spawn {
  tool_use_id: string;
  subagentType: string;
  description: string;
  model?: string;
  parentModel: string;
  parentAgentId?: string;
  fork: boolean;
  workflow?: { runId: string };
  resume?: object;
}

export interface Spawned {
  agentId?: string;
  model?: string;
  /** A teammate in a pane has this for its agent id too. */
  teammateId?: string;
  deny?: string;
}

/** Of an `Agent` call that started a teammate. */
export interface CallResult {
  team_name?: string;
  tmux_pane_id?: string;
}

export interface TurnEnd {
  agentId?: string;
  reason: string;
  /** For a subagent, the report that its parent gets. */
  answer?: string;
}

export interface ListedAgent {
  id: string;
  type: string;
  description?: string;
  parentId?: string;
}

export interface SessionUsage {
  rateLimits: { kind: string; percentUsed: number; resetsAt?: string }[];
  cost?: { usd: number };
}

export interface Settings {
  availableModels?: string[];
  deniedModels?: string[];
  modelOverrides?: Record<string, string>;
  statusLine?: { command?: string };
}

/** The engine's calls, as `plugin/module.js` hands them on. */
export interface Host {
  fs: {
    read(path: string): Promise<string>;
    write(path: string, text: string): Promise<void>;
    exists(path: string): Promise<boolean>;
    list(path: string): Promise<{ name: string }[]>;
  };
  session: {
    id(): Promise<string>;
    cwd(): Promise<string>;
    root(): Promise<string>;
    repo(): Promise<{ root: string } | null>;
    model(): Promise<string>;
    usage(): Promise<SessionUsage>;
    version(): Promise<{ version: string }>;
  };
  agent: { list(): Promise<ListedAgent[]> };
  settings: { read(): Promise<Settings> };
  ui: { log(text: string): void; status(text: string | undefined): void; redraw(): void };
  variables(): Promise<Record<string, string | undefined>>;
  /** Tells the command hooks which session the module guards. */
  announce(sessionId: string | undefined): Promise<void>;
  /** Early builds do not tell a command hook the main conversation's model. */
  announceModel(model: string): Promise<void>;
  /** Turns off the short requests by which Claude Code labels an agent's progress, or lets them be. */
  muteSummaries(isMuted: boolean): Promise<void>;
  /** Gives an event to the plugin's command hook, and returns what that prints. */
  runHook(event: object): Promise<string>;
}

type Handler<Event, Result = unknown> = (
  host: Host,
  event: Event,
  next: (event: Event) => Promise<Result>,
) => Promise<Result>;

export interface Handlers {
  "session.start": Handler<object>;
  "session.end": Handler<{ reason: string }>;
  "session.compact": Handler<{ agentId?: string }, { usage?: Usage; skip?: string }>;
  "classic.SessionStart": Handler<{ session_id: string; agent_type?: string }>;
  "classic.SubagentStart": Handler<{ agent_id: string; agent_type: string }>;
  "classic.PostToolUse": Handler<{ tool_response?: CallResult | null }>;
  "classic.UserPromptSubmit": Handler<object, { additionalContext?: string[] }>;
  "classic.StopFailure": Handler<{ agent_id?: string }>;
  "agent.offer": Handler<{ agent: string; source: string }>;
  "agent.spawn": Handler<Spawn, Spawned>;
  "ui.render": Handler<{ props: { modes: readonly string[] } }>;
  "turn.complete": Handler<TurnEnd>;
  "turn.step": (
    host: Host,
    step: Step,
    next: (step: Step) => AsyncGenerator<Chunk, StepResult>,
  ) => AsyncGenerator<Chunk, StepResult>;
}
