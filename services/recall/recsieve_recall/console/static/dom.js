// Builds elements. A child that isn't an element becomes text, so no data is ever read as markup.

/** h("p.muted", {id: "x", onclick}, ...children). The properties are optional, and so is any child. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const { style = {}, ...properties } = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  Object.assign(element, properties).append(...present(rest));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** Replaces an element's children, unless its only child stays. The focus stays on the same id, or else on the element. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const wanted = present(children);
  if (wanted.length === 1 && element.childNodes.length === 1 && element.firstChild === wanted[0]) return;
  element.replaceChildren(...wanted);
  if (focused && !focused.isConnected) {
    element.tabIndex = -1;
    (document.getElementById(focused.id) ?? element).focus({ preventScroll: true });
  }
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
