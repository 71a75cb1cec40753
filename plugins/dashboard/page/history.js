// What an app's events say: its generations, and its crash reports.
import { element, nothing, shape, show, span } from "./dom.js";
import { duration, firstLine, moment, tone } from "./words.js";

const MOST_GENERATIONS = 12;
const MOST_REPORTS = 10;

// The first of these to befall a generation is why it ended.
const endings = ["rejected", "overtaken", "exited", "failed", "stopped", "retired"];
const faults = ["crashed", "unhealthy"];

function findGenerations(events) {
  const byNumber = new Map();
  for (const event of events.filter((event) => event.generation)) {
    const time = Date.parse(event.time);
    if (!byNumber.has(event.generation))
      byNumber.set(event.generation, { ...event, began: time, faults: [] });
    const generation = byNumber.get(event.generation);
    generation.heard = time;
    if (faults.includes(event.event)) generation.faults.push(time);
    if (endings.includes(event.event)) generation.ending ??= event;
  }
  return [...byNumber.values()].slice(-MOST_GENERATIONS).reverse();
}

// A word, a reason and a time. One that has no ending and no domain went down with molt.
function fate({ generation, ending, heard }, app, now) {
  if (ending) return [ending.event, firstLine(ending.message), Date.parse(ending.time)];
  if (generation === app.generation) return ["live", "", now];
  const domain = app.domains.find((domain) => domain.generation === generation);
  return domain ? [domain.state, "", now] : ["ended", "no end was recorded", heard];
}

function generationRow(generation, app, since, now) {
  const [word, reason, ended] = fate(generation, app, now);
  const share = (time) => (99 * (time - since)) / (now - since || 1);
  const from = share(generation.began);
  const mark = (time) => shape("rect", { class: "fault", x: `${share(time)}%`, width: 2 });
  return element(
    "div",
    { class: `generation ${tone(word)}` },
    span("number", `${generation.generation}`),
    span("origin", generation.cause, " ", element("code", {}, generation.snapshot?.slice(0, 8))),
    shape(
      "svg",
      { "aria-hidden": true },
      shape("rect", { x: `${from}%`, width: `${Math.max(share(ended) - from, 1)}%`, rx: 2 }),
      generation.faults.slice(-50).map(mark),
    ),
    span("when quiet", `${moment(generation.began)} · ${duration(ended - generation.began)}`),
    span("fate", span("word", word), reason && ` ${reason}`),
  );
}

function report(event, index) {
  const output = event.message?.split("\n").slice(1).join("\n");
  return element(
    "details",
    { "data-key": `${event.time} ${event.domain}`, ...(index === 0 && { open: "" }) },
    element(
      "summary",
      { class: "bad" },
      span("quiet", moment(event.time)),
      " ",
      span("word", event.event),
      event.generation && span("quiet", ` generation ${event.generation}`),
      ` ${firstLine(event.message)}`,
    ),
    output ? element("pre", {}, output) : nothing("It printed nothing."),
  );
}

export function showHistory(app, events, now) {
  const generations = findGenerations(events);
  const rows = generations.map((each) => generationRow(each, app, generations.at(-1).began, now));
  show("generations", rows.length ? rows : nothing("It has not run yet."));

  const crashes = events.filter(({ event }) => event === "rejected" || faults.includes(event));
  const reports = crashes.slice(-MOST_REPORTS).reverse().map(report);
  show("reports", reports.length ? reports : nothing("None."));
}
