// Plotly lays a figure out for type of a size in pixels, so a style sheet cannot enlarge it.
// This asks for the size that is nearest to the slide's own type, which follows the window.

const REST_MILLISECONDS = 300;

export default function ({ data, setTriggerValue }) {
  let timer;
  const report = () => {
    const own = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const [size] = [...data.sizes].sort((a, b) => Math.abs(a - own) - Math.abs(b - own));
    if (size !== data.size) setTriggerValue("size", size);
  };
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(report, REST_MILLISECONDS);
  };
  addEventListener("resize", wait);
  wait();
  return () => {
    removeEventListener("resize", wait);
    clearTimeout(timer);
  };
}
