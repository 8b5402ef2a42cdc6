// Plotly lays a figure out for type of a size in pixels, so a style sheet cannot enlarge it.
// This asks for the size that is nearest to the slide's own type, which follows the window.

const LOOK_MILLISECONDS = 400;

export default function ({ data, setTriggerValue }) {
  let restingSize = null;
  const timer = setInterval(() => {
    const own = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const [size] = [...data.sizes].sort((a, b) => Math.abs(a - own) - Math.abs(b - own));
    // A run that cut another short would leave that one's new controls without their values.
    const drawn = window.tasksim?.drawn();
    const asks = drawn && size === restingSize && size !== data.size;
    restingSize = drawn && !asks ? size : null;
    if (asks) setTriggerValue("size", size);
  }, LOOK_MILLISECONDS);
  return () => clearInterval(timer);
}
