// A line over time, with gaps where a value is unknown.

import { clock } from "./text.js";

const MARGIN = { left: 48, right: 4, top: 12, bottom: 22 };
const LEAST_SPAN_SECONDS = 60;

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// The first value from `most` up that is round, as is its half.
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * [1, 2, 4, 6, 8, 10].find((factor) => factor * unit >= most);
}

function unbrokenRuns(samples, field) {
  const runs = [[]];
  for (const sample of samples) {
    if (sample[field] === null) runs.push([]);
    else runs.at(-1).push(sample);
  }
  return runs.filter((run) => run.length > 0);
}

export function drawChart(svg, samples, field, format) {
  if (samples.length === 0) return svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const end = samples.at(-1).time;
  const start = Math.min(samples[0].time, end - LEAST_SPAN_SECONDS);
  const top = ceiling(Math.max(1, ...samples.map((sample) => sample[field])));
  const x = (time) => MARGIN.left + ((time - start) / (end - start)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + (1 - value / top) * (height - MARGIN.top - MARGIN.bottom);

  const grid = [0, top / 2, top].flatMap((value) => [
    shape("line", { x1: x(start), x2: x(end), y1: y(value), y2: y(value) }),
    shape("text", { x: x(start) - 6, y: y(value) + 4, "text-anchor": "end" }, value === 0 ? "0" : format(value)),
  ]);
  const times = Object.entries({ start, end }).map(([anchor, time]) =>
    shape("text", { x: x(time), y: height - 5, "text-anchor": anchor }, clock(time)),
  );
  const curves = unbrokenRuns(samples, field).flatMap((run) => {
    const line = `M${run.map((sample) => `${x(sample.time)},${y(sample[field])}`).join("L")}`;
    return [shape("path", { class: "area", d: `${line}V${y(0)}H${x(run[0].time)}Z` }), shape("path", { class: "curve", d: line })];
  });
  svg.replaceChildren(...grid, ...times, ...curves);
}
