// Builds elements. Strings always become text nodes, so no name can turn into markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/**
 * `true` sets an empty attribute, `false` and `null` none; a function listens to `onEVENT`.
 * @typedef {Record<string, string | number | boolean | null | undefined | EventListener>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return populate(element, attributes, children);
}

/**
 * Replaces an element's content. The focus returns to the control with the same `data-key`, so a
 * refresh does not throw a keyboard user back to the top of the page.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) && focused?.getAttribute('data-key');
  parent.replaceChildren(...toNodes(children));
  if (key) focusKey(parent, key);
  const next = document.activeElement;
  if (focused instanceof HTMLInputElement && next instanceof HTMLInputElement) {
    next.value = focused.value;
    next.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

/**
 * @param {Element} parent
 * @param {string} key
 */
export function focusKey(parent, key) {
  const element = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else if (value === true) element.setAttribute(name, '');
    else if (isPresent(value)) element.setAttribute(name, String(value));
  }
  element.append(...toNodes(children));
  return element;
}

/** @param {Child[]} children */
function toNodes(children) {
  return children
    .flat(2)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : String(child)));
}

/** @param {unknown} value */
function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
