/** What an element can hold. All but nodes and strings are left out. */
type Child = Node | string | false | null | undefined;

// The data of `pages/src/explain`.

/** A file's index, and a line in it. */
type Line = [number, number];

interface Row {
  text: string;
  value?: string;
  lines: Line[];
}

interface Stage {
  step: number;
  rows: number[];
}

interface Pointer {
  value: string;
  from: string | null;
  recomputed: number | null;
  places: string[];
}

interface Safepoint extends Row {
  offset: number | null;
  pointers: Pointer[];
  allocas: string[];
}

interface Compiled {
  originals: Record<string, string>;
  frameBytes: number;
  code: (Row & { offset: number; map?: string })[];
  safepoints: Safepoint[];
}

interface Explained {
  name: string;
  inlinedInto: string[];
  rows: Row[];
  stages: Stage[];
  compiled: Compiled | null;
}

interface ExplainPage {
  options: string[];
  files: [name: string, text: string][];
  passes: string[];
  functions: Explained[];
}

// The data of `pages/src/report`.

type Extremes = [least: number, greatest: number];

interface Bucket {
  count: number;
  number: Extremes;
  time: Extremes;
  pause: Extremes;
  before: Extremes;
  peak: number;
  after: Extremes;
  survival: Extremes;
}

interface Point extends Bucket {
  kind: "minor" | "full";
}

interface Tally {
  bytes: number;
  objects: number;
}

interface Site extends Tally {
  file: string;
  line: number;
  function: string;
  text: string | null;
  routes: (Tally & { column: number; callee: string | null })[];
}

interface ReportPage {
  file: string;
  command: string[];
  stats: Record<string, number>;
  failure: string | null;
  finalBytes: number;
  medianPause: number;
  p99Pause: number;
  minor: Bucket[];
  full: Bucket[];
  longest: Point | null;
  highest: Point | null;
  sampledBytes: number;
  sites: Site[];
}
