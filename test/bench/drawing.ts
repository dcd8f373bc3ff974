// The benchmark's chart, as SVG: one panel of bars for each measure.

const [WIDTH, LABELS, LONGEST_BAR, LINE] = [720, 200, 380, 20];
const [OURS, THEIRS] = ['#1f6feb', '#8c959f'];

const text = (x, y, words, style = '') => `<text x="${x}" y="${y}" ${style}>${words}</text>`;

/** Each bar has a `name`, a `value` and its `label`. */
function panelOf({ title, bars }, top) {
  const largest = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.map(({ name, value, label }, index) => {
    const [y, width] = [top + LINE * (index + 1), Math.round((LONGEST_BAR * value) / largest)];
    const colour = name.startsWith('webhook-certs') ? OURS : THEIRS;
    return [
      text(LABELS - 8, y, name, 'text-anchor="end"'),
      `<rect x="${LABELS}" y="${y - 12}" width="${Math.max(width, 1)}" height="15" fill="${colour}"/>`,
      text(LABELS + width + 8, y, label),
    ].join('');
  });
  return [text(16, top, title, 'font-weight="bold"'), ...rows].join('\n');
}

export function drawChart(panels, caption) {
  const height = LINE * (Math.max(...panels.map(({ bars }) => bars.length)) + 1.8);
  const bottom = 28 + height * panels.length;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom + 14}" font-family="sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panels.map((panel, index) => panelOf(panel, 28 + height * index)),
    text(16, bottom, caption, 'fill="#57606a"'),
    '</svg>\n',
  ].join('\n');
}
