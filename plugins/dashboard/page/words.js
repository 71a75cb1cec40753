// Numbers, times and states, for people.

const rounded = (number) => (number < 10 ? Number(number.toFixed(1)) : Math.round(number));

export function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${rounded(bytes)} ${units[unit]}`;
}

export const percent = (number) => `${rounded(number)}%`;

export function duration(ms) {
  const s = Math.floor(Math.max(ms, 0) / 1000);
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
  return `${Math.floor(s / 86400)}d ${Math.floor(s / 3600) % 24}h`;
}

const timeOfDay = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

export function moment(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return `${today ? "" : `${day.format(date)} `}${timeOfDay.format(date)}`;
}

export const firstLine = (text) => (text ?? "").split("\n")[0];

const tones = {
  good: ["running", "live", "proven", "restarted"],
  wary: ["starting", "stopping", "trying", "rolled-back", "warning"],
  bad: ["backoff", "failed", "rejected", "crashed", "unhealthy"],
};

// The class that colours a state or an event.
export const tone = (word) => Object.keys(tones).find((t) => tones[t].includes(word)) ?? "calm";
