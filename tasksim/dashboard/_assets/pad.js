// A square on which to paint classes or place Gaussian blobs.
//
// A drawing is {rows: [[class or null, ...], ...]}, top row first, or
// {blobs: [[x, y, spread, class], ...]} on [-1, 1]². Each finished gesture sends the whole
// drawing to Python. Points here are in the unit square, with y downwards.

const HINTS = {
  Brush: "Click or drag to paint.",
  Box: "Drag a box to fill it.",
  Lasso: "Draw a loop to fill it.",
  Place: "Click to place a blob; drag outwards to size it.",
  Move: "Drag a blob to move it.",
  Remove: "Click a blob to remove it.",
};
const GRID_TOOLS = ["Brush", "Box", "Lasso"];
const BLOB_TOOLS = ["Place", "Move", "Remove"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const GREY = "#808891";
const RESEND_MILLISECONDS = 1500;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const hundredths = (value) => Math.round(value * 100) / 100;
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const toDomain = ([x, y]) => [hundredths(2 * x - 1), hundredths(1 - 2 * y)];
const fromDomain = ([x, y]) => [(x + 1) / 2, (1 - y) / 2];

function encloses(loop, [x, y]) {
  let inside = false;
  loop.forEach(([x1, y1], i) => {
    const [x0, y0] = loop.at(i - 1);
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)) inside = !inside;
  });
  return inside;
}

// A quick stroke reports few positions.
function fillIn(trail, spacing) {
  return trail.flatMap((to, i) => {
    const from = trail[Math.max(i - 1, 0)];
    const length = Math.ceil(distance(from, to) / spacing) || 1;
    return Array.from({ length }, (_, step) =>
      from.map((value, k) => value + ((to[k] - value) * (step + 1)) / length),
    );
  });
}

function paint(rows, tool, trail, label) {
  const sides = [rows[0].length, rows.length];
  const boxOf = (point) => point.map((v, k) => clamp(Math.floor(v * sides[k]), 0, sides[k] - 1));
  const [[x0, y0], [x1, y1]] = [boxOf(trail[0]), boxOf(trail.at(-1))];
  const touched = new Set(fillIn(trail, 0.005).map((point) => `${boxOf(point)}`));
  const covers = {
    Brush: (x, y) => touched.has(`${x},${y}`),
    Box: (x, y) => (x - x0) * (x - x1) <= 0 && (y - y0) * (y - y1) <= 0,
    Lasso: (x, y) => encloses(trail, [(x + 0.5) / sides[0], (y + 0.5) / sides[1]]),
  }[trail.length > 1 ? tool : "Brush"];
  return rows.map((row, y) => row.map((old, x) => (covers(x, y) ? label : old)));
}

function arrange(blobs, tool, trail, label, limits) {
  const [start, end] = [trail[0], trail.at(-1)];
  if (tool === "Place") {
    const dragged = distance(start, end); // the ring is drawn at two standard deviations
    const spread = dragged < 0.02 ? limits.usual : clamp(hundredths(dragged), ...limits.spreads);
    return blobs.length < limits.most ? [...blobs, [...toDomain(start), spread, label]] : blobs;
  }
  const gaps = blobs.map((blob) => distance(fromDomain(blob), start));
  const nearest = gaps.indexOf(Math.min(...gaps));
  if (gaps[nearest] > Math.max(blobs[nearest][2], 0.05)) return blobs;
  if (tool === "Move") return blobs.with(nearest, [...toDomain(end), ...blobs[nearest].slice(2)]);
  return blobs.length > 1 ? blobs.toSpliced(nearest, 1) : blobs;
}

class Pad {
  label = 1;
  tool = null;
  trail = null;
  cursor = [0.51, 0.51];
  unconfirmed = null; // the name of the last stroke, until Python shows it back
  offline = false;

  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    Object.assign(this.canvas, {
      onpointerdown: (event) => {
        if (event.button !== 0) return;
        this.canvas.setPointerCapture(event.pointerId);
        this.trail = [];
        this.extend(event);
      },
      onpointermove: (event) => this.trail && this.extend(event),
      onpointerup: () => this.trail && this.finish(),
      onpointercancel: () => (this.trail = null),
      onkeydown: (event) => this.press(event),
      onfocus: () => this.draw(),
      onblur: () => this.draw(),
    });
  }

  receive(data, send) {
    Object.assign(this, { colours: data.colours, limits: data.limits, send });
    this.root.querySelector("b").textContent = data.title;
    // An echo of an earlier stroke must not wipe the strokes made since.
    const otherKind = !data.drawing.rows !== !this.drawing?.rows;
    if (data.stroke === this.unconfirmed || otherKind) this.unconfirmed = null;
    if (!this.unconfirmed) Object.assign(this, { drawing: data.drawing, offline: false });
    const tools = this.drawing.rows ? GRID_TOOLS : BLOB_TOOLS;
    if (!tools.includes(this.tool)) {
      this.tool = tools[0];
      this.offer(".tools", "tool", tools);
      this.offer(".classes", "label", [...this.colours.keys()]);
    }
    this.draw();
  }

  offer(selector, setting, values) {
    const buttons = values.map((value) => {
      const button = document.createElement("button");
      button.textContent = value;
      button.ariaPressed = value === this[setting];
      if (setting === "label") {
        button.ariaLabel = `Class ${value}`;
        button.style.borderColor = this.colours[value];
        button.style.background = `${this.colours[value]}55`;
      }
      button.onclick = () => {
        this[setting] = value;
        buttons.forEach((other) => (other.ariaPressed = other === button));
        this.draw();
      };
      return button;
    });
    this.root.querySelector(selector).replaceChildren(...buttons);
  }

  extend(event) {
    const box = this.canvas.getBoundingClientRect();
    const point = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    this.trail.push(point.map((value) => clamp(value, 0, 1)));
    this.draw();
  }

  press(event) {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const step = 1 / (this.drawing.rows?.length ?? 20);
      this.cursor = this.cursor.map((value, k) => clamp(value + arrow[k] * step, 0.01, 0.99));
      this.draw();
    } else if (event.key === " ") {
      this.trail = [this.cursor];
      this.finish();
    } else return;
    event.preventDefault();
  }

  preview() {
    const { rows, blobs } = this.drawing;
    if (!this.trail) return this.drawing;
    if (rows) return { rows: paint(rows, this.tool, this.trail, this.label) };
    return { blobs: arrange(blobs, this.tool, this.trail, this.label, this.limits) };
  }

  finish() {
    const [before, after] = [this.drawing, this.preview()];
    this.trail = null;
    this.drawing = after;
    if (JSON.stringify(after) !== JSON.stringify(before)) {
      this.unconfirmed = `${Math.random()}`;
      this.deliver(true);
    }
    this.draw();
  }

  // Streamlit drops what is sent while the connection is lost, so a stroke is sent again.
  deliver(fresh) {
    clearTimeout(this.retry);
    if (!this.unconfirmed || !this.canvas.isConnected) return;
    this.offline = !window.tasksim.connected(); // from streamlit.js
    if (!this.offline && (fresh || window.tasksim.idle())) {
      this.send({ ...this.drawing, stroke: this.unconfirmed });
    }
    this.retry = setTimeout(() => this.deliver(false), RESEND_MILLISECONDS);
    this.draw();
  }

  draw() {
    const { rows, blobs } = this.preview();
    const pen = this.canvas.getContext("2d");
    const size = this.canvas.width;
    pen.reset();
    pen.scale(size, size);
    pen.lineWidth = 2 / size;
    rows?.forEach((row, y) =>
      row.forEach((label, x) => {
        const [across, down, seam] = [1 / row.length, 1 / rows.length, 2 / size];
        pen.fillStyle = label === null ? `${GREY}20` : `${this.colours[label]}d0`;
        pen.fillRect(x * across, y * down, across - seam, down - seam);
      }),
    );
    for (const blob of blobs ?? []) {
      const [centre, colour] = [fromDomain(blob), this.colours[blob[3]]];
      pen.fillStyle = pen.createRadialGradient(...centre, 0, ...centre, blob[2]);
      pen.fillStyle.addColorStop(0, colour);
      pen.fillStyle.addColorStop(1, `${colour}20`);
      pen.strokeStyle = colour;
      pen.beginPath();
      pen.arc(...centre, blob[2], 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
    pen.strokeStyle = GREY;
    if (blobs) pen.strokeRect(0, 0, 1, 1);
    pen.lineWidth = 5 / size;
    pen.strokeStyle = getComputedStyle(this.canvas).color;
    pen.beginPath();
    if (this.tool === "Lasso") this.trail?.forEach((point) => pen.lineTo(...point));
    if (!this.trail && this.canvas.matches(":focus-visible")) {
      pen.arc(...this.cursor, 0.02, 0, 2 * Math.PI);
    }
    pen.stroke();
    const [line, hint] = [this.root.querySelector(".hint"), this.hint(blobs)];
    if (line.textContent !== hint) line.textContent = hint;
  }

  hint(blobs) {
    if (this.offline) return "The connection is lost. Your strokes will count when it is back.";
    if (this.tool === "Place" && blobs.length >= this.limits.most) {
      return `${this.limits.most} blobs are the most. Remove one to place another.`;
    }
    if (this.tool === "Remove" && blobs.length === 1) return "The last blob has to stay.";
    return HINTS[this.tool];
  }
}

const pads = new WeakMap();

export default function ({ data, parentElement, setTriggerValue }) {
  const canvas = parentElement.querySelector("canvas");
  if (!pads.has(canvas)) pads.set(canvas, new Pad(parentElement));
  pads.get(canvas).receive(data, (drawing) => setTriggerValue("drawing", drawing));
}
