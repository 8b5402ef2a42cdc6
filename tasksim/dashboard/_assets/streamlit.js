// All that our scripts need of Streamlit beyond what it documents: its history and its state.
//
// Streamlit adds an entry to the history for every change of a setting. It also writes a page's
// path and its query separately, which leaves entries that pair one page with another's settings.
// So its writes are dropped. Here each page, lesson or tab gets one entry, and a change of
// settings amends that entry.

function takeOver() {
  const own = {
    push: history.pushState.bind(history),
    replace: history.replaceState.bind(history),
    travelling: false,
    // The drawing pad asks these, since Streamlit drops what is sent while it is not connected.
    connected: () => document.querySelector(".stApp").dataset.testConnectionState === "CONNECTED",
    idle: () => document.querySelector(".stApp").dataset.testScriptState === "notRunning",
  };
  history.pushState = history.replaceState = () => {};
  addEventListener("popstate", () => (own.travelling = true));
  for (const type of ["pointerdown", "keydown", "click"]) {
    addEventListener(type, () => (own.travelling = false), true);
  }
  return own;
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
    if (here.href !== there.href) replace({}, "", there);
  } else if (!travelling) {
    // After two quick presses of Back, the answer to the first must not start a new entry.
    push({}, "", there);
    // Streamlit would open the new page as far down as the last one was scrolled.
    if (here.pathname !== there.pathname) document.querySelector(".stMain")?.scrollTo(0, 0);
  }
}
