// The table of jobs.

import { element, find, update } from "./dom.js";
import { count, counted, duration } from "./text.js";

const TONES = { loading: "busy", catching_up: "busy", following: "good", stopping: "warn", failed: "bad", halted: "bad", synced: "good", failing: "bad" };

export const phaseName = (job) => job.phase.replace("_", " ");
const hasFailed = (job) => TONES[job.phase] === "bad";
const span = (className, text) => element("span", { className, title: text }, text);

function phase(job) {
  const badge = element("span", { className: `badge ${TONES[job.phase] ?? "quiet"}` }, phaseName(job));
  if (job.loaded_fraction === null || TONES[job.phase] !== "busy") return [badge];
  return [badge, element("progress", { value: job.loaded_fraction }), `${Math.floor(job.loaded_fraction * 100)}%`];
}

function compaction({ compaction: { commits, plans } }) {
  return [counted(commits, "commit"), plans > 0 ? span("busy", `, ${counted(plans, "plan")}`) : ""];
}

// A cell is blank where `value`, by which its column sorts, is null.
const COLUMNS = [
  { title: "Table", value: (job) => job.name, show: (job) => element("a", { href: `#${encodeURIComponent(job.id)}`, title: job.name }, job.name) },
  { title: "Phase", value: phaseName, show: phase },
  { title: "Rows/s", numeric: true, value: (job) => job.rows_per_second, show: (job) => count(job.rows_per_second) },
  { title: "Lag", numeric: true, value: (job) => job.lag_seconds, show: (job) => duration(job.lag_seconds) },
  { title: "Rows read", numeric: true, value: (job) => job.rows_read, show: (job) => count(job.rows_read) },
  { title: "Rejects", numeric: true, value: (job) => job.rows_rejected || null, show: (job) => span("warn", count(job.rows_rejected)) },
  { title: "Commits", numeric: true, value: (job) => job.commits, show: (job) => count(job.commits) },
  {
    title: "Last commit",
    numeric: true,
    value: (job) => job.last_commit && -job.last_commit.time,
    show: (job, now) => `${duration(Math.max(1, Math.round(now - job.last_commit.time)))} ago`,
  },
  { title: "To compact", numeric: true, value: (job) => job.compaction?.commits ?? null, show: compaction },
  { title: "Hive sync", value: (job) => job.hive_sync?.state ?? null, show: ({ hive_sync: { state } }) => span(TONES[state] ?? "quiet", state) },
  { title: "Last error", value: (job) => job.last_error?.message ?? null, show: (job) => span(hasFailed(job) ? "bad" : "quiet", job.last_error.message) },
];

let sortedBy = null;

// Those that failed come first, unless a column was chosen. Numbers go from the largest, and blanks last.
function compare(a, b) {
  if (!sortedBy) return hasFailed(b) - hasFailed(a);
  const [first, second] = [a, b].map(sortedBy.value);
  if (first === null || second === null) return (first === null) - (second === null);
  return sortedBy.numeric ? second - first : first.localeCompare(second);
}

const alignment = (column) => ({ className: column.numeric ? "number" : "" });

export function setUpJobs(redraw) {
  const headers = COLUMNS.map((column) => {
    const onclick = () => {
      sortedBy = sortedBy === column ? null : column;
      headers.forEach((header, index) => {
        header.ariaSort = COLUMNS[index] !== sortedBy ? null : column.numeric ? "descending" : "ascending";
      });
      redraw();
    };
    return element("th", alignment(column), element("button", { onclick }, column.title));
  });
  find("#jobs thead tr").append(...headers);
  find("#filter").oninput = redraw;
  find("#jobs tbody").onclick = ({ target }) => {
    if (target.tagName !== "A" && getSelection().isCollapsed) target.closest("tr").querySelector("a").click();
  };
}

export function drawJobs({ jobs, time }, chosen) {
  const wanted = find("#filter").value.toLowerCase();
  const shown = jobs.filter((job) => `${job.name} ${phaseName(job)}`.toLowerCase().includes(wanted)).sort(compare);
  const cell = (job, column) => element("td", alignment(column), ...(column.value(job) === null ? [] : [column.show(job, time)].flat()));
  const row = (job) => element("tr", { className: job === chosen ? "chosen" : "" }, ...COLUMNS.map((column) => cell(job, column)));
  update(find("#jobs tbody"), shown.map(row));
}
