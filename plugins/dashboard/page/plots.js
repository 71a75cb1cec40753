import { nothing, shape, show, span } from "./dom.js";
import { moment, percent, size } from "./words.js";

// A number that is round, and has a round half, in a unit that counts in `base`.
function roundUp(value, base) {
  const unit = base ** Math.floor(Math.log(value) / Math.log(base));
  const power = 10 ** Math.floor(Math.log10(value / unit));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power * unit).find((top) => top >= value);
}

function plot(id, times, values, top, label) {
  show(`${id}-now`, values.length > 0 && label(values.at(-1)));
  if (times.length < 2) return show(id, nothing("Waiting for samples."));
  const x = (time) => (100 * (time - times[0])) / (times.at(-1) - times[0] || 1);
  const line = values.map((value, i) => `${x(times[i])},${100 - (100 * value) / top}`).join(" ");
  const peak = `At most ${label(Math.max(...values))}`;
  show(
    id,
    span("scale", span("", label(top)), span("", label(top / 2)), span("", "0")),
    shape(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": peak },
      shape("path", { class: "grid", d: "M0,0H100M0,50H100M0,100H100" }),
      shape("polygon", { points: `0,100 ${line} 100,100` }),
      shape("polyline", { points: line }),
    ),
    span("axis", span("", moment(times[0])), span("", moment(times.at(-1)))),
  );
}

export function showPlots({ time, memory, cpu }) {
  plot("memory", time, memory, roundUp(Math.max(2 ** 20, ...memory) * 1.05, 1024), size);
  plot("cpu", time, cpu, roundUp(Math.max(4, ...cpu), 10), percent);
}
