// Reports the angle once the figure's own slider has come to rest, so that links hold it.

const CHART = ".st-key-turn .js-plotly-plot";
const REST_MILLISECONDS = 500;

const slider = { touched: false, held: false, seen: null, reported: null };

export default function ({ data, setTriggerValue }) {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  slider.reported = data.angle;
  const press = (event) => {
    slider.held = Boolean(event.target.closest?.(CHART));
    slider.touched ||= slider.held;
  };
  document.addEventListener("pointerdown", press, options);
  for (const release of ["pointerup", "pointercancel"]) {
    document.addEventListener(release, () => (slider.held = false), options);
  }

  const timer = setInterval(() => {
    const angle = document.querySelector(CHART)?.layout?.sliders?.[0]?.active;
    const resting = !slider.held && angle === slider.seen;
    slider.seen = angle;
    if (slider.touched && resting && angle >= 0 && angle !== slider.reported) {
      slider.reported = angle;
      setTriggerValue("angle", angle);
    }
  }, REST_MILLISECONDS);

  return () => {
    listening.abort();
    clearInterval(timer);
  };
}
