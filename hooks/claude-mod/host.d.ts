// The part of Claude Code's mod interface that inrun uses, as 2.1.312 and later have it.

declare global {
  function setTimeout(run: () => void, milliseconds: number): unknown;
  function clearTimeout(timer: unknown): void;
}

/** A block of the Messages API. Each field belongs to some of its types. */
export type Block = {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
  thinking?: string;
  signature?: string;
};

export type ApiMessage = { role: "user" | "assistant"; content: Block[] };

/** `result` is the host's own object for a call's outcome. */
export type ToolUse = {
  tool_use_id: string;
  tool: string;
  input: Record<string, unknown>;
  result?: unknown;
  text?: string;
};

/** One with a `handle` is the host's own, which a compaction can keep. */
export type Row = {
  role: "user" | "assistant";
  text: string;
  toolUses: ToolUse[];
  toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
  handle?: string;
};

export type Compaction = { trigger: string; agentId?: string; messages: Row[] };
export type Compacted = { skip?: string; messages?: Row[] };

type Denied = { deny: string };

export type SessionUsage = {
  context: { tokens?: number };
  rateLimits: { kind: string; percentUsed: number; resetsAt?: string }[];
};

export type Host = {
  clock: { now(): Promise<number>; after(milliseconds: number, run: () => void): { cancel(): void } };
  model: { fork(request: { prompt: string }): Promise<{ usage?: Omit<StepUsage, "model"> }> };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value?: string): Promise<void>;
  };
  http: {
    fetch(
      url: string,
      init: {
        method: string;
        headers: Record<string, string>;
        body: string;
        socketPath: string;
        timeoutMs: number;
      },
    ): Promise<{ status: number; text: string }>;
  };
  tool: {
    call(use: { tool: string; file_path: unknown }): Promise<Outcome>;
    list(): Promise<{ name: string }[]>;
  };
  ui: { log(text: string): void; invalidate(event: "ui.render"): void };
  process: { run(command: string[], init?: { timeoutMs: number }): Promise<{ stdout: string }> };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    cwd(): Promise<string>;
    model(): Promise<string>;
    usage(): Promise<SessionUsage>;
    version(): Promise<{ version: string }>;
    append(row: { message: { type: "system"; content: Block[] }; agentId?: string }): Promise<unknown>;
    messages(which: { as: "api"; agentId?: string }): Promise<ApiMessage[] | Denied>;
    messages(which: { agentId?: string }): Promise<Row[] | Denied>;
  };
};

/** What a settings hook would get, and give. */
export type Classic = { transcript_path: string; agent_id?: string; source?: string };
export type ClassicAnswer = { additionalContext?: string[] };

/** The tool's arguments stand beside these. */
export type Call = { tool: string; tool_use_id: string; agentId?: string; [argument: string]: unknown };
export type Outcome = { deny?: string; result?: unknown; text?: string; isError?: true };

export type Described = { description: string; isDeferred?: boolean };

export type Appended = { message: { content: Block[] }; door: string; uuid: string; agentId?: string };

export type Step = { index: number; model: string; messageCount: number; agentId?: string };
export type StepUsage = {
  model: string;
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
};
export type StepAnswer = { toolUses: unknown[]; usage: StepUsage | null };

/** Each event's input and result. */
export type Events = {
  "classic.SessionStart": [Classic, ClassicAnswer];
  "classic.UserPromptSubmit": [Classic, ClassicAnswer];
  "classic.PostToolBatch": [Classic, ClassicAnswer];
  "tool.describe": [Described & { tool: string }, Described];
  "settings.read": [
    { source?: string },
    { value?: { hooks?: Record<string, { hooks: { command?: string }[] }[]> } },
  ];
  "tool.call": [Call, Outcome];
  "session.start": [{ isInteractive: boolean }, unknown];
  "session.append": [Appended, { message?: { content: Block[] } }];
  "session.compact": [Compaction, Compacted];
  "turn.start": [{ agentId?: string }, unknown];
  "turn.complete": [{ agentId?: string }, unknown];
};

export type Next<E extends keyof Events> = (e: Events[E][0]) => Promise<Events[E][1]>;
type Stream = AsyncGenerator<unknown, StepAnswer>;

type Components = { StatusLine: { text: string | null; maxRows: number }; PromptHint: { tail?: string } };
type Drawn<C extends keyof Components> = { props: Components[C] };

export type On = {
  <C extends keyof Components>(
    event: "ui.render",
    which: { component: C },
    hook: ($: Host, e: Drawn<C>, next: (e: Drawn<C>) => Promise<unknown>) => Promise<unknown>,
  ): void;
  <E extends keyof Events>(
    event: E,
    hook: ($: Host, e: Events[E][0], next: Next<E>) => Promise<Events[E][1]>,
  ): void;
  (event: "turn.step", hook: ($: Host, e: Step, next: (e: Step) => Stream) => Stream): void;
};
