// Copies the page's link, and saves its Plotly charts as an SVG or PNG image for a slide.

const SVG = "http://www.w3.org/2000/svg";
const PNG_SCALE = 3;
const MARGIN = 24;
const NARROWEST = 560;
const [HEADING_SIZE, TEXT_SIZE, LINE_SPACING] = [24, 17, 1.35];
// What can be pressed or dragged. A slider leaves only the words that give its value.
const CONTROLS = `.draglayer, .hoverlayer, .zoomlayer, .updatemenu-container, .slider-labels,
  .slider-tick, .slider-container rect`;
// Style sheets set these, and a file has none.
const STYLES = ["shape-rendering", "stroke-linejoin", "font-weight"];

function element(name, attributes, ...children) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

// Plotly draws a chart as a stack of SVG layers.
function copyChart(chart, x, y) {
  const group = element("g", { transform: `translate(${x},${y})` });
  for (const layer of chart.querySelectorAll("svg.main-svg")) {
    const copy = layer.cloneNode(true);
    const copies = copy.querySelectorAll("path, line, text");
    layer.querySelectorAll("path, line, text").forEach((mark, i) => {
      const style = getComputedStyle(mark);
      for (const name of STYLES) copies[i].style.setProperty(name, style.getPropertyValue(name));
      // Plotly keeps its lines at their width on screen, so an enlarged image would thin them.
      copies[i].style.setProperty("vector-effect", "none");
    });
    group.append(...copy.children);
  }
  group.querySelectorAll(CONTROLS).forEach((node) => node.remove());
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
    .filter((mark) => !mark.closest(CONTROLS))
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
function inRows(charts) {
  const rows = [];
  for (const part of charts.map(inked)) {
    const row = rows.at(-1);
    if (row && part.box.top < row[0].box.bottom - MARGIN) row.push(part);
    else rows.push([part]);
  }
  return rows;
}

// An image cannot fetch a font, so it carries the page's.
async function embeddedFonts(families) {
  const faces = [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule instanceof CSSFontFaceRule && rule.style.fontStyle !== "italic")
    .filter((rule) => families.includes(rule.style.fontFamily));
  const embed = async (rule) => {
    const [source, path] = rule.cssText.match(/url\("([^"]+)"\)/);
    const file = await fetch(new URL(path, rule.parentStyleSheet.href ?? location));
    const reader = new FileReader();
    reader.readAsDataURL(await file.blob());
    await new Promise((resolve) => (reader.onloadend = resolve));
    return rule.cssText.replace(source, `url("${reader.result}")`);
  };
  return (await Promise.all(faces.map(embed))).join("\n");
}

// Fills an image from the top down.
class Sheet {
  parts = [];
  height = MARGIN;
  ruler = document.createElement("canvas").getContext("2d");

  constructor(width, look) {
    this.width = width;
    this.look = look;
  }

  // Each phrase is {text, sign, colour}, and stays on one line.
  write(phrases, size, { weight = 400, gap = 1.4 } = {}) {
    const style = `font: ${weight} ${size}px ${this.look.fontFamily}; white-space: pre`;
    this.ruler.font = `${weight} ${size}px ${this.look.fontFamily}`;
    let [line, used] = [null, Infinity];
    for (const { text, sign = "", colour } of phrases) {
      const width = this.ruler.measureText(sign + text).width + gap * size;
      if (used + width > this.width - MARGIN) {
        line = element("text", { x: MARGIN, y: this.height + size, fill: this.look.color, style });
        this.parts.push(line);
        this.height += size * LINE_SPACING;
        used = MARGIN;
      }
      const dx = line.hasChildNodes() ? gap * size : 0;
      const mark = sign ? [element("tspan", { fill: colour }, sign)] : [];
      line.append(element("tspan", { dx }, ...mark, text));
      used += width;
    }
  }

  draw(row, width) {
    let left = MARGIN + (this.width - width) / 2;
    this.height += MARGIN / 2;
    for (const part of row) {
      this.parts.push(copyChart(part.chart, left - part.x, this.height - part.y));
      left += part.width + MARGIN;
    }
    this.height += Math.max(...row.map((part) => part.height)) + MARGIN / 2;
  }

  async toSvg(description) {
    const [width, height] = [this.width, Math.ceil(this.height + MARGIN / 2)];
    const svg = element(
      "svg",
      { width, height, viewBox: `0 0 ${width} ${height}`, role: "img" },
      element("desc", {}, description),
      element("style", {}, await embeddedFonts(this.look.fontFamily)),
      element("rect", { width, height, fill: this.look.backgroundColor }),
      ...this.parts,
    );
    return new XMLSerializer().serializeToString(svg);
  }
}

function drawImage(figures, look) {
  if (!figures.length) throw new Error("There is no figure on the page yet.");
  const rows = inRows(figures.map((figure) => figure.chart));
  const widths = rows.map((row) => row.reduce((sum, part) => sum + part.width + MARGIN, MARGIN));
  const sheet = new Sheet(Math.ceil(Math.max(NARROWEST, ...widths)), look);
  const distinct = (name) => [...new Set(figures.flatMap((figure) => figure[name] ?? []))];
  const titles = distinct("title");
  const pageTitle = document.querySelector(".st-key-title h3").innerText;
  const words = ((titles.length === 1 && titles[0]) || pageTitle).split(" ");
  const phrases = words.map((word) => ({ text: `${word} ` }));
  sheet.write(phrases, HEADING_SIZE, { weight: 600, gap: 0 });
  sheet.write(distinct("facts").map((text) => ({ text })), TEXT_SIZE);
  rows.forEach((row, i) => sheet.draw(row, widths[i]));
  const legend = new Map(distinct("legend").map((entry) => [`${entry}`, entry]));
  const entry = ([sign, text, colour]) => ({ sign: `${sign} `, text, colour });
  sheet.write([...legend.values()].map(entry), TEXT_SIZE);
  return sheet.toSvg(distinct("alt").join(" "));
}

// The charts in sight, each with what Python says of it.
function figuresOnPage(captions) {
  return [...document.querySelectorAll(".js-plotly-plot")]
    .filter((chart) => chart.checkVisibility() && inked(chart).width > 0)
    .map((chart) => {
      const classes = [...chart.closest("[class*=st-key-]").classList];
      const key = classes.find((name) => name in captions);
      return { chart, name: key?.replace("st-key-", ""), ...captions[key] };
    });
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
  const [input, choice, status] = ["input", "select", "[role=status]"].map((selector) =>
    parentElement.querySelector(selector),
  );
  input.value = data.url;
  const listed = figuresOnPage(data.captions);
  const label = ({ chart, title, alt }, i) =>
    `${i + 1}. ${chart.querySelector(".gtitle")?.textContent || title || alt || "Figure"}`;
  const options = listed.map((figure, i) => new Option(label(figure, i), figure.name));
  choice.replaceChildren(new Option("All the figures, as one image", ""), ...options);
  choice.hidden = listed.length < 2;

  async function save(kind, toBlob) {
    const figures = figuresOnPage(data.captions);
    const chosen = figures.filter((figure) => !choice.value || figure.name === choice.value);
    const name = choice.value ? `${data.name}-${choice.value}` : data.name;
    const style = getComputedStyle(input);
    const backgroundColor = style.getPropertyValue("--st-background-color");
    const look = { color: style.color, fontFamily: style.fontFamily, backgroundColor };
    return download(await toBlob(await drawImage(chosen, look)), `${name}.${kind}`);
  }
  const actions = {
    copy: () => copy(input),
    svg: () => save("svg", (svg) => new Blob([svg], { type: "image/svg+xml" })),
    png: () => save("png", rasterise),
  };
  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = async () => {
      button.parentElement.append(status);
      try {
        status.textContent = await actions[button.dataset.action]();
      } catch (error) {
        status.textContent = error.message;
      }
    };
  }
}
