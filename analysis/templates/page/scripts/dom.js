// Builds elements. Text is only ever added as text, so nothing that a model or a user wrote becomes markup.

const find = (selector, root = document) => root.querySelector(selector);
const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const number = (value) => value.toLocaleString("en");
const collator = new Intl.Collator("en", { numeric: true });

/** Make an element from `tag.class.class`, its attributes and its children. What is absent is left out. */
function make(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** Let a name break only after its separators, and not in the middle of a word. */
function breakable(name) {
  return name.split(/(?<=[_/:]|\.(?=\D))/).flatMap((part, place) => (place ? [make("wbr"), part] : part));
}

/** Handle an event on whatever matches `selector`, now or later. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

/** Open whatever hides an element, scroll to it and give it the focus. */
function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details"))
    fold.open = true;
  element.scrollIntoView({ block: element.offsetHeight < innerHeight / 2 ? "center" : "start" });
  element.focus({ preventScroll: true });
}
