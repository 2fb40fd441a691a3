// Polls the server, and shows all jobs or the one that the address names after its #.

import { drawChart } from "./chart.js";
import { element, find, update } from "./dom.js";
import { drawJobs, phaseName, setUpJobs } from "./jobs.js";
import { brief, bytes, clock, count, counted, duration } from "./text.js";

const POLL_MS = 1000;
const PATIENCE_MS = 5000;

let status = null;
let timer = null;
let round = 0;

const chosenJob = () => status.jobs.find((job) => `#${encodeURIComponent(job.id)}` === location.hash);

function showHealth(text, tone, problems) {
  Object.assign(find("#health"), { textContent: text, className: `badge ${tone}` });
  document.title = `Aglet: ${text}`;
  update(find("#problems"), problems.map((problem) => element("li", { className: tone }, problem)));
}

function showProcess() {
  if (!status.healthy) showHealth("unhealthy", "bad", status.problems);
  else if (status.outages.length > 0) showHealth("retrying", "warn", status.outages.map((outage) => outage.message));
  else showHealth("healthy", "good", []);
  const budget = status.budget_bytes === null ? "" : `, budget ${bytes(status.budget_bytes)}`;
  find("#process").textContent =
    `${status.version} · up ${duration(status.time - status.start_time)} · memory ${bytes(status.resident_bytes)}${budget}`;
  const phases = Object.entries(Object.groupBy(status.jobs, phaseName));
  find("#phases").textContent = phases.map(([name, jobs]) => `${jobs.length} ${name}`).join(" · ") || "none yet";
}

function showSubject(job, { samples, commits }) {
  const sum = (figure) => (job ? [job] : status.jobs).reduce((total, each) => total + figure(each), 0);
  const committed = (kind, noun) => counted(sum((each) => each.rows_committed[kind]), noun);
  find("#subject").textContent = job?.name ?? "All jobs";
  find("#all").hidden = !job;
  find("#totals").textContent =
    `${committed("insert", "insert")}, ${committed("update_after", "update")} and ${committed("delete", "delete")}` +
    ` in ${counted(sum((each) => each.commits), "commit")}, ${bytes(sum((each) => each.bytes_committed))}`;

  const error = job?.last_error;
  Object.assign(find("#error"), { hidden: !error, textContent: error ? `${clock(error.time)}  ${error.message}` : "" });

  const lag = samples.at(-1)?.lag_seconds ?? null;
  find("#throughput b").textContent = count(sum((each) => each.rows_per_second));
  find("#lag span").textContent = job ? "Lag" : "Longest lag";
  find("#lag b").textContent = lag === null ? "–" : duration(lag);
  drawChart(find("#throughput svg"), samples, "rows_per_second", brief);
  drawChart(find("#lag svg"), samples, "lag_seconds", duration);
  update(find("#commits tbody"), commits.map(commitRow));
}

function commitRow(commit) {
  const figures = [count(commit.rows), bytes(commit.bytes), duration(commit.seconds)];
  return element(
    "tr",
    {},
    element("td", { title: `${commit.instant}, ${counted(commit.files, "file")}` }, clock(commit.time)),
    element("td", { title: commit.name }, commit.name),
    ...figures.map((figure) => element("td", { className: "number" }, figure)),
  );
}

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.json();
}

async function refresh() {
  clearTimeout(timer);
  const own = ++round;
  let history = null;
  try {
    status = await get("status.json");
    history = await get(`history.json?job=${encodeURIComponent(chosenJob()?.id ?? "")}`);
  } catch {
    // It is shown below, and tried again.
  }
  if (own !== round) return;
  if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
  document.body.classList.toggle("silent", !history);
  if (!history) return showHealth("no answer", "bad", status ? [`Aglet last answered at ${clock(status.time)}.`] : []);
  showProcess();
  showSubject(chosenJob(), history);
  drawJobs(status, chosenJob());
}

setUpJobs(() => status && drawJobs(status, chosenJob()));
addEventListener("hashchange", () => {
  scrollTo(0, 0);
  refresh();
});
document.addEventListener("visibilitychange", refresh);
refresh();
