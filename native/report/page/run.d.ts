// The shape of run.json, as json.rs writes it.

type Ending = "unknown" | "passed" | "cancelled" | "failed";
type Outcome = "passed" | "skipped" | "flaky" | "failed";

interface Run {
  version: number;
  project: string;
  at: number;
  cores: number;
  result: Ending;
  seconds: number;
  saved: number;
  bound: string | null;
  forecast: Forecast | null;
  suites: SuiteRun[];
  stepped_aside: { suite: string; reason: string }[];
}

interface SuiteRun {
  name: string;
  result: Ending;
  start: number;
  seconds: number;
  saved: number;
  bound: string | null;
  plan: string | null;
  faults: string[];
  forks: ForkLife[];
  classes: ClassRun[];
  advice: { saves: number; finding: string; remedy: string }[];
  forecast: Forecast | null;
  past: Past;
  rules: string[];
  dependencies: Dependencies | null;
}

interface ForkLife {
  number: number;
  start: number;
  end: number;
  confirms: boolean;
  spans: Span[];
}

interface Span {
  class: number;
  start: number;
  seconds: number;
  waiting: number;
  setup: number;
  tests: number;
  failed: boolean;
}

interface ClassRun {
  name: string;
  seconds: number;
  cpu: number;
  runs: number;
  left_out: boolean;
  selected_since?: string;
  tests: TestRun[];
}

interface TestRun {
  name: string;
  outcome: Outcome;
  seconds: number;
  score?: number;
  failure?: { message: string; trace: string };
}

interface Forecast {
  seconds: number;
  cores: Prediction[];
  machines: Prediction[];
}

interface Prediction {
  count: number;
  seconds: number;
}

interface Past {
  is_short: boolean;
  runs: PastRun[];
  slower: { class: string; method: string; before: number; now: number; runs: number }[];
  records: TestRecord[];
}

interface PastRun {
  at: number;
  seconds: number;
  tests: number;
  failed: number;
  is_full: boolean;
}

interface TestRecord {
  class: string;
  method: string;
  runs: number;
  seconds: number;
  code: number;
  upkeep: number;
  both: number;
  flaky: number;
  open: number;
  score: number;
}

interface Dependencies {
  summary: string;
  gaps: string[];
  stale: number;
  resources: Resource[];
  benign: string[];
  built_in_benign: string[];
}

interface Resource {
  name: string;
  classes: number;
  findings: { sentence: string; stacks: { title: string; frames: string[] }[] }[];
  more: number;
}
