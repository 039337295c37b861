// Numbers, amounts and times as people read them.

export const MEMORY = "memory-mb";
export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = (number) => numbers.format(number);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (part, whole) => (whole > 0 ? `${count(Math.round((100 * part) / whole))}%` : "");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const most = (values) => values.reduce((greatest, value) => Math.max(greatest, value), 0);

export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return bytes === 0 ? "0" : `${count(bytes / 1024 ** power)} ${units[power]}`;
}

export const amount = (value, type) => (type === MEMORY ? size(value * 2 ** 20) : count(value));
export const typeName = (type) => (type === MEMORY ? "Memory" : type === "vcores" ? "Vcores" : type);

// In its two largest units, such as "3 h 20 min".
export function duration(ms) {
  const units = Object.entries({ d: DAY, h: HOUR, min: MINUTE, s: SECOND });
  if (ms < MINUTE) return `${count(Math.max(0, ms) / SECOND)} s`;
  const [[large, largeMs], [small, smallMs]] = units.slice(units.findIndex(([, length]) => ms >= length));
  const rest = Math.floor((ms % largeMs) / smallMs);
  return `${count(Math.floor(ms / largeMs))} ${large}${rest > 0 ? ` ${rest} ${small}` : ""}`;
}

export const zoneOffset = (ms) => -new Date(ms).getTimezoneOffset() * MINUTE;

// In the browser's time zone. Records have 0 for a time that has not come.
export function moment(ms) {
  const local = new Date(ms + zoneOffset(ms));
  return ms > 0 && local.getTime() > 0 ? local.toISOString().slice(0, -5).replace("T", " ") : "";
}
