// Turns slides on the keys that clickers send, by pressing the slide's own buttons.

const BUTTONS = {
  ArrowLeft: "back",
  ArrowUp: "back",
  PageUp: "back",
  ArrowRight: "forward",
  ArrowDown: "forward",
  PageDown: "forward",
};
const USES_ARROWS = "input[type=range], [role=slider], [role=radio], [role=application]";
const OPEN_LIST = "[role=combobox][aria-expanded=true]";
const CLICK_MILLISECONDS = 300;

// A control that was reached by keyboard keeps its arrow keys. One that was clicked does not,
// or the clicker would move it in place of the slide.
let reachedByKeyboard = null;
let lastPointed = -Infinity;

function notePointer(event) {
  reachedByKeyboard = null;
  lastPointed = event.timeStamp;
}

function noteFocus(event) {
  const followsClick = event.timeStamp - lastPointed < CLICK_MILLISECONDS;
  reachedByKeyboard = followsClick ? null : event.composedPath()[0];
}

function turn(event) {
  const [control] = event.composedPath();
  const way = BUTTONS[event.key];
  if (!way || event.altKey || event.ctrlKey || event.metaKey || control.matches(OPEN_LIST)) return;
  const isArrow = event.key.startsWith("Arrow");
  if (isArrow && control === reachedByKeyboard && control.matches(USES_ARROWS)) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) document.querySelector(`.st-key-lesson_${way} button`).click();
}

export default function () {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  addEventListener("pointerdown", notePointer, options);
  addEventListener("pointerup", notePointer, options);
  addEventListener("focusin", noteFocus, options);
  addEventListener("keydown", turn, options);
  return () => listening.abort();
}
