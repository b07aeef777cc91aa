// Pages describe themselves with h(), and only what differs is changed, so focus and selection survive an update.
// Strings become text nodes: nothing here parses markup.

/** @typedef {{tag: string, props: Record<string, unknown>, children: Map<string, View | string>}} View */
/** @typedef {View | string | number | false | null | undefined | Child[]} Child */
/** @typedef {{node: Element | Text, view: View | string, children: Map<string, Drawn>}} Drawn */

const SVG_TAGS = new Set(["svg", "g", "path"]);
const PROPERTIES = new Set(["value", "checked"]);

/**
 * Besides attributes and `on…` handlers, `props` may have `key`, `style` as an object, and a `created` callback.
 * @param {string} tag
 * @param {Record<string, unknown>} [props]
 * @param {...Child} children
 * @returns {View}
 */
export function h(tag, props = {}, ...children) {
  return { tag, props, children: keyed(children, "", new Map()) };
}

/**
 * A child without a key is known by its place, which an absent sibling does not shift.
 * @param {Child[]} children
 * @param {string} place
 * @param {Map<string, View | string>} found
 */
function keyed(children, place, found) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) keyed(child, `${place}${index}.`, found);
    else if (typeof child === "string" || typeof child === "number") found.set(place + index, String(child));
    else if (child) found.set(`${place}${child.props.key ?? index} ${child.tag}`, child);
  });
  return found;
}

/**
 * @param {Element} parent
 * @param {Map<string, Drawn>} before
 * @param {Map<string, View | string>} views
 */
function patchChildren(parent, before, views) {
  for (const [key, old] of before) if (!views.has(key)) old.node.remove();
  /** @type {Map<string, Drawn>} */
  const after = new Map();
  let next = parent.firstChild;
  for (const [key, view] of views) {
    const drawn = patch(before.get(key), view);
    if (drawn.node === next) next = next.nextSibling;
    else parent.insertBefore(drawn.node, next);
    after.set(key, drawn);
  }
  return after;
}

/**
 * @param {Drawn | undefined} old
 * @param {View | string} view
 * @returns {Drawn}
 */
function patch(old, view) {
  if (old?.view === view) return old;
  if (typeof view === "string") {
    const node = old?.node ?? new Text();
    node.textContent = view;
    return { node, view, children: new Map() };
  }
  const node = old?.node instanceof Element ? old.node : create(view);
  const before = typeof old?.view === "object" ? old.view.props : {};
  for (const name in { ...before, ...view.props }) {
    if (before[name] !== view.props[name]) setProp(node, name, view.props[name]);
  }
  return { node, view, children: patchChildren(node, old?.children ?? new Map(), view.children) };
}

/** @param {View} view */
function create({ tag, props: { created } }) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (typeof created === "function") queueMicrotask(() => created(node));
  return node;
}

/**
 * @param {Element} node
 * @param {string} name
 * @param {unknown} value
 */
function setProp(node, name, value) {
  if (name === "key" || name === "created") return;
  if (name === "style") Object.assign(/** @type {HTMLElement} */ (node).style, value);
  else if (name.startsWith("on") || PROPERTIES.has(name)) Reflect.set(node, name, value);
  else if (value === false || value === null || value === undefined) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : String(value));
}

let draw = () => {};
let isDue = false;

/** @param {() => Child} page */
export function mount(page) {
  const root = /** @type {Element} */ (document.getElementById("root"));
  /** @type {Map<string, Drawn>} */
  let drawn = new Map();
  root.replaceChildren();
  draw = () => {
    isDue = false;
    const focused = document.activeElement;
    drawn = patchChildren(root, drawn, keyed([page()], "", new Map()));
    // An element that is moved loses the focus.
    if (focused instanceof HTMLElement && document.activeElement === document.body)
      focused.focus({ preventScroll: true });
  };
  draw();
}

export function redraw() {
  if (!isDue) queueMicrotask(() => draw());
  isDue = true;
}

/**
 * A handler that changes some state, and has the page drawn again.
 * @template {unknown[]} A
 * @param {(...args: A) => unknown} change
 * @returns {(...args: A) => void}
 */
export function changing(change) {
  return (...args) => {
    change(...args);
    redraw();
  };
}
