// Unpacks Plotly and the figures, and shows the slide that each slider points to.

const CONFIG = { displayModeBar: false, responsive: true };

async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).text), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text();
}

function legendEntry([sign, colour, meaning]) {
  const [entry, mark] = [document.createElement("li"), document.createElement("span")];
  mark.textContent = sign;
  mark.style.color = colour;
  entry.append(mark, ` ${meaning}`);
  return entry;
}

function show(section, slide, template) {
  section.querySelector(".reading").innerHTML = slide.reading;
  section.querySelector("ul.classes").replaceChildren(...slide.legend.map(legendEntry));
  section.querySelectorAll(".chart").forEach((box, position) => {
    const { figure, alt } = slide.charts[position];
    const { data, layout, frames } = structuredClone(figure);
    box.setAttribute("aria-label", alt);
    Plotly.react(box, { data, layout: { ...layout, template }, frames, config: CONFIG });
  });
}

const [library, figures] = await Promise.all([unpack("plotly"), unpack("figures")]);
document.head.append(Object.assign(document.createElement("script"), { text: library }));
const { template, lessons } = JSON.parse(figures);

for (const [key, slides] of Object.entries(lessons)) {
  const section = document.getElementById(key);
  const slider = section.querySelector("input");
  const move = () => {
    const slide = slides[slider?.value ?? 0];
    slider?.setAttribute("aria-valuetext", slide.label);
    section.querySelector("output")?.replaceChildren(slide.label);
    show(section, slide, template);
  };
  slider?.addEventListener("input", move);
  move();
}
// A formula scrolls on a narrow screen, so the keyboard must be able to reach it.
for (const formula of document.querySelectorAll(".math.block")) formula.tabIndex = 0;
document.getElementById("waiting").remove();
