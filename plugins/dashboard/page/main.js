// Asks the dashboard while the page is visible, and carries out what the buttons say.
import { byId, element, show } from "./dom.js";
import { showHistory } from "./history.js";
import { showPlots } from "./plots.js";
import { showAll, showApp, showHeader, showList, showLog } from "./views.js";
import { firstLine } from "./words.js";

const REFRESH_MS = 2000;
const READ_TIMEOUT_MS = 15000;

let overview;
let remembered = {}; // a history, and the counts of events for which it holds
let round = 0;
let timer;
const outcomes = new Map(); // of the last button, by app

const chosenApp = () => overview?.apps.find((app) => app.name === location.hash.slice(1));

// Not a relative address: that would carry the page's password, which fetch refuses.
async function ask(path, options = { signal: AbortSignal.timeout(READ_TIMEOUT_MS) }) {
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(url, options);
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

async function askHistory({ name, state, generation }) {
  const key = JSON.stringify([name, state, generation, overview.counts[name]]);
  if (remembered.key !== key) remembered = { key, events: await ask(`apps/${name}/history`) };
  return remembered.events;
}

function showButtons(app) {
  const down = app.state === "stopped" || app.state === "failed";
  const possible = {
    reload: app.state !== "stopped",
    rollback: app.state !== "stopped" && app.snapshots.length > 1,
    stop: !down && app.name !== overview.self,
    start: down || app.state === "backoff",
  };
  const outcome = outcomes.get(app.name);
  byId("buttons").hidden = !overview.may_change;
  for (const button of byId("buttons").children)
    button.disabled = !possible[button.name] || outcome?.waitsFor === button.name;
  show("outcome", outcome && element("p", { class: `note ${outcome.tone}` }, outcome.words));
}

function showOverview() {
  const app = chosenApp();
  document.body.dataset.view = app ? "app" : "all";
  showHeader(overview);
  showList(overview, app?.name);
  if (!app) return showAll(overview);
  showApp(app);
  showButtons(app);
}

// Gives a function that shows them.
async function askDetails(app) {
  const [samples, events, lines] = await Promise.all([
    ask(app ? `apps/${app.name}/usage` : "usage"),
    app && askHistory(app),
    app && ask(`apps/${app.name}/logs`).catch((error) => [error.message]),
  ]);
  return () => {
    showPlots(samples);
    if (!app) return;
    showHistory(app, events, overview.now);
    showLog(lines);
  };
}

// A later round overtakes an earlier one.
async function refresh() {
  const mine = ++round;
  clearTimeout(timer);
  if (document.hidden && overview) return;
  let trouble;
  try {
    const fresh = await ask("overview");
    if (mine !== round) return;
    overview = fresh;
    showOverview();
    const showDetails = await askDetails(chosenApp());
    if (mine === round) showDetails();
  } catch (error) {
    trouble = `This is out of date: molt does not answer (${error.message}).`;
  }
  if (mine !== round) return;
  show("trouble", trouble);
  byId("trouble").hidden = !trouble;
  timer = setTimeout(refresh, REFRESH_MS);
}

async function press({ name: verb, textContent: label }) {
  const { name } = chosenApp();
  if (["stop", "rollback"].includes(verb) && !confirm(`${label} ${name}?`)) return;
  const tell = (tone, words, waitsFor) => outcomes.set(name, { tone, words, waitsFor });
  tell("calm", `${label}: waiting for the outcome…`, verb);
  showOverview();
  try {
    await ask(`apps/${name}/${verb}`, { method: "POST", headers: { "X-Requested-With": "molt" } });
    tell("good", `${label}: done.`);
  } catch (error) {
    tell("bad", `${label} failed: ${firstLine(error.message)}`);
  }
  refresh();
}

function choose() {
  for (const [name, outcome] of outcomes) if (!outcome.waitsFor) outcomes.delete(name);
  for (const id of ["memory", "memory-now", "cpu", "cpu-now", "generations", "reports", "log"])
    show(id);
  scrollTo(0, 0);
  if (overview) showOverview();
  refresh();
}

for (const button of byId("buttons").children)
  button.addEventListener("click", () => press(button));
byId("filter").addEventListener("input", () => overview && showOverview());
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", choose);
refresh();
