// Figures as people read them. A missing one is a dash.

const dashed = (write) => (value) => (value == null || Number.isNaN(value) ? "–" : write(value));
const written = (options) => dashed(new Intl.NumberFormat("en", options).format);
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60 };

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const count = written({ maximumFractionDigits: 0 });
export const figure = written({ maximumSignificantDigits: 3 });
export const percent = written({ style: "percent", maximumFractionDigits: 1 });
export const ms = dashed((value) => `${value < 1 ? +value.toFixed(2) || "<0.01" : figure(value)} ms`);
export const megabytes = (bytes) => `${Math.max(bytes / 1e6, 0.1).toFixed(1)} MB`;
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A difference between two shares, in percentage points. */
export const points = dashed((value) => `${value < 0 ? "−" : "+"}${Math.abs(100 * value).toFixed(1)}`);

export function ago(seconds) {
  const unit = Object.keys(UNITS).find((name) => seconds >= UNITS[name]);
  return unit ? relative.format(-Math.floor(seconds / UNITS[unit]), unit) : "just now";
}

export const since = (time) => ago(Date.now() / 1000 - time);

export const timeOfDay = (time, timeStyle) => new Date(1000 * time).toLocaleTimeString([], { timeStyle });
