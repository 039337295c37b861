// Where the user is, and all that they have chosen, lies in the address: #apps?search=etl&states=failed.

export function place() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [view, operand = ""] = path.split("/");
  return { path, view, operand, choices: new URLSearchParams(query.join("?")) };
}

export const choice = (name) => place().choices.get(name) ?? "";

// The address of this place with other choices. An empty one is dropped.
export function addressWith(changes) {
  const { path, choices } = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  return `#${path}${String(choices) && `?${choices}`}`;
}

// A control sets the choice that has its name, and sends lists back to their first pages.
export function followPlace(onChange) {
  addEventListener("hashchange", onChange);
  addEventListener("input", ({ target }) => {
    const pages = [...place().choices.keys()].filter((name) => name.endsWith("page")).map((name) => [name, ""]);
    history.replaceState(null, "", addressWith({ ...Object.fromEntries(pages), [target.name]: target.value }));
    onChange();
  });
}
