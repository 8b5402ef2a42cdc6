// All that our scripts need of Streamlit beyond what it documents: its history and its state.
//
// Streamlit adds an entry to the history for every change of a setting. It also writes a page's
// path and its query separately, which leaves entries that pair one page with another's settings.
// So its writes are dropped. Here each page, lesson or tab gets one entry, and a change of
// settings amends that entry.

const HOLD_MILLISECONDS = 100;
const LONGEST_HOLD_MILLISECONDS = 15_000;

const scroller = () => document.querySelector(".stMain");

function takeOver() {
  const own = {
    push: history.pushState.bind(history),
    replace: history.replaceState.bind(history),
    travelling: false,
    // The drawing pad asks these, since Streamlit drops what is sent while it is not connected.
    connected: () => document.querySelector(".stApp").dataset.testConnectionState === "CONNECTED",
    idle: () => document.querySelector(".stApp").dataset.testScriptState === "notRunning",
    drawn: () => own.idle() && !document.querySelector('[data-testid="stSkeleton"]'),
  };
  history.pushState = history.replaceState = () => {};
  addEventListener("popstate", (event) => {
    own.travelling = true;
    if (event.state?.top) setTimeout(returnTo, 0, event.state.top); // after this event has passed
  });
  for (const type of ["pointerdown", "keydown", "click"]) {
    addEventListener(type, () => (own.travelling = false), true);
  }
  // A visitor leaves by a click, so each entry holds how far it was scrolled at its last one.
  addEventListener("pointerup", () => own.replace({ top: scroller()?.scrollTop }, ""), true);
  return own;
}

// A browser restores only the window's scroll, and Streamlit scrolls an element of its own. The
// page comes back piece by piece, so the place is held until the visitor moves.
function returnTo(top) {
  const holding = setInterval(() => scroller()?.scrollTo(0, top), HOLD_MILLISECONDS);
  const release = () => clearInterval(holding);
  setTimeout(release, LONGEST_HOLD_MILLISECONDS);
  for (const type of ["wheel", "pointerdown", "keydown", "popstate"]) {
    addEventListener(type, release, { capture: true, once: true });
  }
}

// Plotly takes every touch for a drag, so the page cannot scroll, and it takes a tap to be where
// the last one was. Kept from it, touches scroll, and a tap reaches it as a mouse's click.
function leaveTouchesToTheBrowser() {
  const shield = (event) => event.target.closest(".draglayer") && event.stopPropagation();
  addEventListener("touchstart", shield, { capture: true, passive: true });
}

export default function ({ data }) {
  if (!window.tasksim) {
    window.tasksim = takeOver();
    leaveTouchesToTheBrowser();
  }
  const { push, replace, travelling } = window.tasksim;
  const [here, there] = [new URL(location), new URL(data.address, location)];
  const [open, wanted] = [here, there].map((url) => url.searchParams.get(data.section));
  if (here.pathname === there.pathname && (data.corrected || (open ?? wanted) === wanted)) {
    if (here.href !== there.href) replace(history.state, "", there);
  } else if (!travelling) {
    // After two quick presses of Back, the answer to the first must not start a new entry.
    push({}, "", there);
    // Streamlit would open the new page as far down as the last one was scrolled.
    if (here.pathname !== there.pathname) scroller()?.scrollTo(0, 0);
  }
}
