"""Measure a view as it lies in the browser: its prose, its height, its picture and its type."""

from typing import NamedTuple

#: A view at 1280 × 720 holds at most this much as it opens.
MOST_WORDS = 150
MOST_HEIGHT = 1200
#: A slide at 1280 × 720 has a picture and type at least this large, in pixels.
LEAST_SLIDE_PICTURE = 480
LEAST_SLIDE_TYPE = 14

_MEASURE = """() => {
    const main = document.querySelector('.stMain');
    const page = main.querySelector('.stMainBlockContainer');
    const shown = (element) => element.checkVisibility({ opacityProperty: true })
        && !element.closest('details:not([open]) > :not(summary)')
        && element.getBoundingClientRect().height > 1;
    const texts = [];
    const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        if (data.trim() && shown(parentElement)) texts.push([data, parentElement]);
    }
    const controls = 'button, label, summary, a, table, [role=tab], [data-testid=stMetric], '
        + '[data-testid=stSlider], h1, h2, h3';
    const prose = [...page.querySelectorAll('p, li:not(:has(p)), [data-testid=stText]')]
        .filter((element) => shown(element) && !element.closest(controls))
        .map((element) => element.innerText);
    const [size, smallest] = texts
        .map(([text, element]) => [getComputedStyle(element), text])
        .filter(([style]) => style.fillOpacity !== '0')
        .map(([style, text]) => [parseFloat(style.fontSize), text])
        .sort((a, b) => a[0] - b[0])[0];
    const picture = [...page.querySelectorAll('.js-plotly-plot')].find(shown)
        ?.getBoundingClientRect();
    return [
        prose.join('\\n'),
        page.getBoundingClientRect().height,
        picture ? [picture.top + main.scrollTop, picture.bottom + main.scrollTop] : [0, 0],
        size,
        smallest,
    ];
}"""


class Layout(NamedTuple):
    """Sizes are in pixels from the top of the window. The picture is the first chart.

    Prose is the paragraphs, captions and notices that are on show beside the sidebar. Headings,
    tables, figures and the labels of controls are not prose.
    """

    prose: str
    height: int
    picture_top: int
    picture_bottom: int
    smallest_type: float
    smallest_text: str

    @property
    def words(self):
        return sum(any(letter.isalnum() for letter in word) for word in self.prose.split())

    @property
    def picture_height(self):
        return self.picture_bottom - self.picture_top


def measure(page):
    """Return the layout of a page that has settled."""
    prose, height, (top, bottom), size, text = page.evaluate(_MEASURE)
    return Layout(prose, round(height), round(top), round(bottom), size, text)
