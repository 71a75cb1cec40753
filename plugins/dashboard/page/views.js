// What the overview says: of all apps, and of one.
import { appLink, byId, element, nothing, show, span } from "./dom.js";
import { duration, firstLine, moment, percent, size, tone } from "./words.js";

const MOST_EVENTS = 15;
const MOST_NOTES = 8;

const isTroubled = (app) => tone(app.state) === "bad";
const concern = (app) => firstLine(isTroubled(app) ? app.last_error : app.source_ahead);
const sum = (apps, of) => apps.reduce((total, app) => total + of(app), 0);
const stateBadge = (state, words = state) => span(`badge ${tone(state)}`, words);

function showFacts(facts) {
  const known = Object.entries(facts).filter(([, value]) => value !== null && value !== undefined);
  const fact = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, `${value}`));
  show("facts", known.map(fact));
}

const note = (classes, ...children) => element("p", { class: `note ${classes}` }, ...children);

export function showHeader({ host, supervisor, apps }) {
  const troubled = apps.filter(isTroubled).length;
  document.title = `${troubled ? `(${troubled}) ` : ""}molt on ${host}`;
  show("host", `${supervisor.version} on ${host}`);
  const states = ["running", "starting", "stopping", "backoff", "failed", "stopped"];
  const count = (state) => apps.filter((app) => app.state === state).length;
  show("tally", states.filter(count).map((state) => stateBadge(state, `${count(state)} ${state}`)));
}

function listRow(app, chosen) {
  const row = appLink(
    app.name,
    span(`dot ${app.state === "running" && app.source_ahead ? "wary" : tone(app.state)}`),
    span("name", app.name),
    app.state === "running"
      ? span("quiet", `${size(app.memory)} · ${percent(app.cpu_percent)}`)
      : span(`word ${tone(app.state)}`, app.state),
  );
  row.title = `${app.name} is ${app.state}`;
  if (app.name === chosen) row.setAttribute("aria-current", "page");
  return row;
}

export function showList({ apps }, chosen) {
  const wanted = byId("filter").value.trim().toLowerCase();
  const matches = (app) => app.name.toLowerCase().includes(wanted) || app.state === wanted;
  const rows = apps.filter(matches).map((app) => listRow(app, chosen));
  show("apps", rows);
  byId("no-match").hidden = rows.length > 0;
}

function eventRow(event) {
  return element(
    "div",
    { class: `event ${tone(event.event)}` },
    span("quiet", moment(event.time)),
    appLink(event.app, event.app),
    span("word", event.event),
    span("reason", firstLine(event.message) || `generation ${event.generation} (${event.cause})`),
  );
}

export function showAll({ apps, events }) {
  show("title", "All apps");
  const concerns = apps.filter(concern).sort((a, b) => isTroubled(b) - isTroubled(a));
  const asNote = (app) =>
    note(isTroubled(app) ? "bad" : "wary", appLink(app.name, app.name), ` ${concern(app)}`);
  show(
    "notes",
    concerns.slice(0, MOST_NOTES).map(asNote),
    concerns.length > MOST_NOTES && note("calm", `and ${concerns.length - MOST_NOTES} more`),
  );
  showFacts({
    Apps: apps.length,
    Domains: sum(apps, (app) => app.domains.length),
    Restarts: sum(apps, (app) => app.restarts),
  });
  const notable = events.filter(({ event }) => !["trying", "retired", "proven"].includes(event));
  const rows = notable.slice(-MOST_EVENTS).reverse().map(eventRow);
  show("events", rows.length ? rows : nothing("None since the dashboard started."));
}

export function showApp(app) {
  show("title", app.name);
  show("state", stateBadge(app.state));
  show(
    "notes",
    isTroubled(app) && app.last_error && note("bad", firstLine(app.last_error)),
    app.source_ahead && note("wary", `The source is ahead: ${app.source_ahead}`),
    app.note && note("calm", app.note),
  );
  showFacts({
    Generation: app.generation,
    Snapshot: app.snapshot,
    Version: app.version,
    Uptime: app.uptime_ms && duration(app.uptime_ms),
    Restarts: app.restarts,
    Processes: app.domains.map((domain) => domain.pid).join(" ") || null,
  });
}

// Follows the end, unless the reader has scrolled away from it or selected something.
export function showLog(lines) {
  const log = byId("log");
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  const selecting = !getSelection().isCollapsed && log.contains(getSelection().anchorNode);
  if (!following || selecting) return;
  const row = (line) => {
    const [, time, text] = line.match(/^(\d{4}-\d\d-\d\dT[\d:.]{12}Z )?(.*)$/s);
    const timed = time && !Number.isNaN(Date.parse(time.trim()));
    return span("", timed ? span("quiet", `${moment(time.trim())} `) : time, `${text}\n`);
  };
  show("log", lines.length ? lines.map(row) : span("quiet", "Nothing yet."));
  log.scrollTop = log.scrollHeight;
}
