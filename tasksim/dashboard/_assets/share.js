// Copies the page's link, and saves the page's Plotly charts as one SVG or PNG image.

const SVG = "http://www.w3.org/2000/svg";
const PNG_SCALE = 3;
const MARGIN = 20;

function element(name, attributes) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

// Plotly draws a chart as a stack of SVG layers, styled inline.
function copyChart(chart, x, y) {
  const group = element("g", { transform: `translate(${x},${y})` });
  for (const layer of chart.querySelectorAll("svg.main-svg")) {
    group.append(...layer.cloneNode(true).children);
  }
  group.querySelectorAll(".draglayer, .hoverlayer, .zoomlayer").forEach((node) => node.remove());
  for (const node of group.querySelectorAll("[clip-path]")) {
    // References may be prefixed with the page's address, which a file does not share.
    const id = node.getAttribute("clip-path").match(/#([^'")]+)/)?.[1];
    if (id) node.setAttribute("clip-path", `url(#${id})`);
  }
  return group;
}

// The part of a chart's box that is drawn on, measured from the box's corner.
function inked(chart) {
  const box = chart.getBoundingClientRect();
  const marks = [...chart.querySelectorAll(".main-svg :is(path, text, image)")]
    .map((mark) => mark.getBoundingClientRect())
    .filter((mark) => mark.width || mark.height);
  const span = (start, end) => [
    Math.max(marks.reduce((low, mark) => Math.min(low, mark[start]), box[end]), box[start]),
    Math.min(marks.reduce((high, mark) => Math.max(high, mark[end]), box[start]), box[end]),
  ];
  const [[left, right], [top, bottom]] = [span("left", "right"), span("top", "bottom")];
  const [x, y] = [left - box.left, top - box.top];
  return { chart, box, x, y, width: right - left, height: bottom - top };
}

// Charts keep the rows that they have on the page, without the space between them.
function drawCharts() {
  const rows = [];
  for (const part of [...document.querySelectorAll(".js-plotly-plot")].map(inked)) {
    if (part.width <= 0) continue;
    const row = rows.at(-1);
    if (row && part.box.top < row[0].box.bottom - MARGIN) row.push(part);
    else rows.push([part]);
  }
  if (!rows.length) throw new Error("There is no figure on the page yet.");
  const rowWidth = (row) => row.reduce((sum, part) => sum + part.width + MARGIN, MARGIN);
  const width = Math.ceil(Math.max(...rows.map(rowWidth)));
  const copies = [];
  let height = MARGIN;
  for (const row of rows) {
    let left = MARGIN + (width - rowWidth(row)) / 2;
    for (const part of row) {
      copies.push(copyChart(part.chart, left - part.x, height - part.y));
      left += part.width + MARGIN;
    }
    height += Math.ceil(Math.max(...row.map((part) => part.height))) + MARGIN;
  }
  const fill = getComputedStyle(document.querySelector(".stApp")).backgroundColor;
  const svg = element("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
  svg.append(element("rect", { width, height, fill }), ...copies);
  return new XMLSerializer().serializeToString(svg);
}

async function rasterise(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = image.width * PNG_SCALE;
  canvas.height = image.height * PNG_SCALE;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

function download(blob, name) {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(blob);
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
  return "Saved.";
}

async function copy(input) {
  input.select();
  try {
    await navigator.clipboard.writeText(input.value);
  } catch {
    // Pages served over plain HTTP to another computer have no clipboard interface.
    if (!document.execCommand("copy")) return "Press Ctrl+C to copy.";
  }
  return "Copied.";
}

export default function ({ data, parentElement }) {
  const input = parentElement.querySelector("input");
  const status = parentElement.querySelector("[role=status]");
  input.value = data.url;
  const actions = {
    copy: () => copy(input),
    svg: () => download(new Blob([drawCharts()], { type: "image/svg+xml" }), `${data.name}.svg`),
    png: async () => download(await rasterise(drawCharts()), `${data.name}.png`),
  };
  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = async () => {
      try {
        status.textContent = await actions[button.dataset.action]();
      } catch (error) {
        status.textContent = error.message;
      }
    };
  }
}
