// The shapes of docs/api.md, as far as the page uses them, and then the page's own.

type Usd = number | null;
/** A `draft` has only what places it on the map: no text, failure, fold or rebuild. */
type Stamp = { seq: number; id: string; at: number; agent: string; draft?: true };

export type Setback = {
  outcome: "fixed" | "redone" | "open";
  cause: string[];
  check: string | null;
  fixed_by: string[];
  passed_seq: number | null;
  retries: number;
  outage_seconds: number;
};
export type Call = Stamp & {
  type: "call";
  tool: string;
  kind: string;
  target: string;
  state: "running" | "ok" | "failed" | "stopped";
  outcome: string | null;
  is_test: boolean;
  failure: Setback | null;
  exit_code: number | null;
  ended: number | null;
  chars: number;
  paths: string[];
  result: string;
  child: string | null;
  run_state: string | null;
  fold: { chars_saved: number; notes: string[] } | null;
};
export type ModelRequest = Stamp & {
  type: "request";
  model: string;
  usage: Record<"input" | "output" | "cache_read" | "cache_write" | "reasoning", number>;
  context: number;
  cost_usd: Usd;
  text: string;
  side: boolean;
  inherited: boolean;
  rebuild: Rebuild | null;
};
export type Rebuild = { tokens: number; cause: string; why: string; idle_seconds: number; cost_usd: Usd };
export type Outage = Stamp & {
  type: "failure";
  text: string;
  by_user: boolean;
  failure: Setback | null;
  retry_of: string | null;
};
export type TextName = "prompt" | "answer" | "input" | "output";
export type Texts = Partial<Record<TextName, { text: string; chars: number; cut: boolean }>>;
export type Trim = Record<"results" | "inputs" | "tokens", number> &
  Record<"cost" | "gain", { cost_usd: Usd }>;
export type SessionEvent =
  | Call
  | ModelRequest
  | (Stamp & { type: "prompt"; text: string; typed: boolean })
  | (Stamp & { type: "removal"; cause: string; trim: Trim | null })
  | Outage;

export type Agent = { id: string; parent: string | null; label: string; type: string; state: string };
export type Loop = { agent: string; command: string; failed: number[]; passed: number | null };
export type Finding = {
  seq: number | null;
  check: string;
  severity: string;
  evidence: string;
  advice: string;
};
export type Run = {
  id: string;
  seq: number | null;
  description: string;
  state: string;
  type: string;
  background: boolean;
  cost_usd: Usd;
  lower_bound: boolean;
  checkable: boolean;
  findings: Finding[];
};
export type Carried = { tokens: number; requests: number; cost_usd: Usd };
export type Metric = {
  title: string;
  measures: string;
  value_text: string;
  good_text: string;
  points: number;
};
export type SessionRow = {
  id: string;
  host: string;
  host_title: string;
  project: string;
  repository: string;
  title: string;
  first_prompt: string;
  started: number;
  ended: number;
  agents: number;
  cost_usd: Usd;
  lower_bound: boolean;
  score: number | null;
  scored?: boolean;
};
export type Panels = {
  session: SessionRow;
  seq: number;
  graph: { agents: Agent[]; loops: Loop[] };
  efficiency: {
    score: number | null;
    metrics: Record<string, Metric>;
    left_out: Record<string, string>;
    titles: Record<string, string>;
    advice: { finding: string; action: string; effect: string }[];
    carrying: Record<string, Carried>;
  };
  audit: { runs: Run[]; main: { partly_checked: number; findings: Finding[] } | null };
  handoff: { markdown: string };
};
export type Snapshot = Panels & { events: { items: SessionEvent[] } };
export type StreamMessage =
  | { type: "start"; seq: number }
  | { type: "events"; items: SessionEvent[] }
  | { type: "error"; error: string };
export type Option = { value: string; name: string };
export type Sessions = {
  items: SessionRow[];
  next: string | null;
  total: number;
  unfiltered: number;
  unscored: number | null;
  projects: Option[];
  hosts: Option[];
  indexing: boolean;
};
type Saved = { billed_tokens_saved: number; usd_saved: Usd };
type Folded = Saved & { folds: number; lower_bound: boolean };
export type Savings = {
  savings: Folded & { would_have: Folded };
  overall: Saved & {
    measured: Saved & { sessions?: number };
    estimated: Saved & { settings: unknown[] };
    outdated_since: string | null;
  };
};
export type Spent = Pick<
  Period,
  "sessions" | "requests" | "recorded_usd" | "lower_bound" | "before" | "chart"
> & {
  period: string;
  saved: Savings | null;
  breakdown: Pick<Period, "parts" | "in_dollars" | "changes"> | null;
  errors: { saved?: string; breakdown?: string };
  posted_sessions: number;
  indexing: boolean;
};
export type RunningSession = SessionRow & {
  working: boolean;
  idle_seconds: number;
  cache: {
    state: "warm" | "cold" | "unknown";
    warm_seconds: number | null;
    tokens: number;
    cold_usd: Usd;
  } | null;
};
export type Process = Record<"host_title" | "folder" | "hooks" | "summaries" | "evidence" | "fix", string> & {
  pid: number;
  covered: boolean;
};
export type Limit = Record<"host_title" | "name" | "outlook", string> &
  Record<"percent_used" | "age_seconds", number> &
  Record<"resets_at" | "reaches_limit_at", string | null>;
export type Now = {
  sessions: RunningSession[];
  processes: Process[];
  optimize: boolean;
  limits: Limit[];
  last_five_hours: PeriodRow & { session_count: number };
};
/** Changes the overview's choices. An empty value drops one, and Back undoes a step. */
export type Choose = (fields: Record<string, string>, isStep?: boolean) => void;

/** Where a session comes from: the server, or the file that the page is in. */
export type Source = {
  isLive: boolean;
  /** A file holds the panels of some moments only, and the page shows no others. Null if any can be asked for. */
  moments: Panels[] | null;
  follow(session: string, onMessage: (message: StreamMessage) => void): () => void;
  texts(session: string, event: string): Promise<Texts>;
  panels(session: string, seq: number | null): Promise<Panels>;
};
export type Link = {
  overview: boolean;
  /** The overview's sort, filters and search. */
  choices: Record<string, string>;
  /** Whether the user came by "Latest run", even if a moment or a choice now holds one session. */
  follows: boolean;
  session: string | null;
  seq: number | null;
  event: number | null;
};
/** Back undoes a step. */
export type ChangeLink = (fields: Partial<Link>, isStep?: boolean) => void;
/** When a session last did something, and whether an agent had more to do then. */
export type Activity = { session: string; at: number; isWorking: boolean };

export type Totals = Record<
  | "cost"
  | "tokens"
  | "unpriced"
  | "reads"
  | "edits"
  | "commands"
  | "calls"
  | "failed"
  | "open"
  | "folds"
  | "charsSaved"
  | "trims"
  | "tokensTrimmed"
  | "rebuilds"
  | "rebuildCost"
  | "drafts"
  | "last",
  number
>;
/** `newest` is the last in time, which a subagent's late event is not. */
export type Tally = {
  byAgent: Map<string, Totals>;
  failures: SessionEvent[];
  rebuilds: SessionEvent[];
  newest: SessionEvent | null;
};
/** An event's index is its `seq` less one. */
export type Recording = { events: SessionEvent[]; blocks: (Tally | undefined)[] };
/** `index` is its position in the layout's `placed`. */
export type Placed = { event: SessionEvent; lane: Lane; place: number; index: number };
export type Lane = {
  agent: Agent;
  depth: number;
  row: number;
  placed: Placed[];
  delegations: Placed[];
  bySort: Map<Sort, Placed[]>;
  /** The requests that carried its context onward. */
  contexts: Placed[];
};
/** A request, with the sums of all up to it and the largest context among them. */
export type RunningSums = Record<"place" | "usd" | "tokens" | "rebuiltUsd" | "rebuiltTokens", number> & {
  placed: Placed;
  peak: { place: number; size: number };
};
/** Each list is in order of time. */
export type Layout = {
  lanes: Lane[];
  placed: Placed[];
  pauses: { seconds: number; place: number }[];
  spent: RunningSums[];
  byAgent: Map<string, Lane>;
  bySeq: Map<number, Placed>;
  byFile: Map<string, Placed[]>;
};
export type Row = { top: number; height: number };
export type View = { width: number; rows: Row[]; x(place: number): number; placeAt(x: number): number };
export type Sort =
  "read" | "other" | "edit" | "delegate" | "command" | "prompt" | "removal" | "trim" | "fold" | "failed";
export type Mark = { sort: Sort; x: number; y: number; first: Placed; count: number };
/** Its requests are those of the layout's `spent` from `from` up to `to`. */
export type Column = { amount: number; rebuilt: number; from: number; to: number };

export type PeriodRow = { requests: number; cost_usd: number | null; lower_bound: boolean };
type PeriodGroup = PeriodRow & { name: string; sessions: number };

export type Period = {
  project: string | null;
  sessions: number;
  requests: number;
  recorded_usd: number | null;
  in_dollars: boolean;
  lower_bound: boolean;
  unpriced_models: string[];
  unkept_subagent_runs: number;
  sessions_without_text: number;
  parts: Record<string, { cost_usd: number | null; billed_tokens: number; estimated: boolean }>;
  before: (PeriodRow & { change_pct: number | null; history_starts: string | null }) | null;
  days: { day: string; cost_usd: number }[];
  chart: { unit: string; bars: { first_day: string; last_day: string; cost_usd: number }[] };
  projects: PeriodGroup[];
  models: PeriodGroup[];
  hosts: (PeriodGroup & { title: string })[];
  dearest_sessions: (PeriodRow & { id: string; repository: string; started: string; first_prompt: string })[];
  changes: {
    title: string;
    command: string;
    usd_saved: number | null;
    saved_pct: number;
    loses_context: boolean;
    gives_up: string;
    sampled: boolean;
  }[];
};
