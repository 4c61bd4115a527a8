/* global document */
// The filters of the page that `fleetc diff --format html` writes. Without this script the page shows everything.
const form = document.querySelector('form');
const all = (root, selector) => [...root.querySelectorAll(selector)];

const fleets = all(document, 'article').map((article) => ({
  labels: JSON.parse(article.dataset.labels),
  counter: article.querySelector('output'),
  rows: all(article, 'tbody tr').map((row) => ({ row, dots: all(row, 'i') })),
  sections: all(article, 'section').map((section) => ({
    section,
    clusters: section.dataset.clusters.split(' ').filter(Boolean),
    blocks: all(section, 'pre').map((block) => ({ block, text: block.textContent.toLowerCase() })),
  })),
}));

/** The clusters of the map's row that was last clicked, until a filter is typed. */
let picked;

/** One term of kubectl's selector syntax. A bare word is a cluster's name, a label's key, or a part of a name. */
function termTest(term, fleet) {
  const [, key, operator, rest] = /^(\S+?)\s*(!=|==?|\snotin\s|\sin\s)\s*(.*)$/.exec(term) ?? [];
  if (operator) {
    const values = rest.replace(/[()\s]/g, '').split(',');
    return (name) => values.includes(fleet.labels[name][key]) !== /!|not/.test(operator);
  }
  if (term.startsWith('!')) return (name) => !Object.hasOwn(fleet.labels[name], term.slice(1));
  if (Object.hasOwn(fleet.labels, term)) return (name) => name === term;
  return (name) => Object.hasOwn(fleet.labels[name], term) || name.includes(term);
}

function applyFilters() {
  const terms = form.clusters.value.split(/,(?![^(]*\))/).map((term) => term.trim()).filter(Boolean);
  const unit = form.unit.value.trim();
  const words = form.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const fleet of fleets) {
    const tests = terms.map((term) => termTest(term, fleet));
    const typed = new Set(Object.keys(fleet.labels).filter((name) => tests.every((test) => test(name))));
    for (const { row, dots } of fleet.rows) {
      for (const dot of dots) dot.hidden = !typed.has(dot.title);
      row.hidden = dots.every((dot) => dot.hidden);
      row.classList.toggle('picked', row === picked?.row);
    }
    const isChosen = (name) => typed.has(name) && (!picked || (picked.fleet === fleet && picked.names.has(name)));
    let [shown, total] = [0, 0];
    for (const { section, clusters, blocks } of fleet.sections) {
      const onChosen = (terms.length === 0 && !picked) || clusters.some(isChosen);
      for (const { block, text } of blocks) {
        const units = block.dataset.units;
        const inUnit = picked ? units.split(' ').includes(unit) : units.includes(unit);
        block.hidden = !(onChosen && inUnit && words.every((word) => text.includes(word)));
        shown += block.hidden ? 0 : 1;
        total++;
      }
      section.hidden = blocks.every(({ block }) => block.hidden);
    }
    fleet.counter.value = shown === total ? '' : `${shown} of ${total} match`;
  }
}

form.addEventListener('submit', (event) => event.preventDefault());
form.addEventListener('input', ({ target }) => {
  if (target !== form.words) picked = undefined;
  applyFilters();
});
form.addEventListener('reset', () => {
  for (const input of all(form, 'input')) input.value = '';
  picked = undefined;
  applyFilters();
});

for (const fleet of fleets) {
  for (const { row, dots } of fleet.rows) {
    row.addEventListener('click', ({ target }) => {
      const button = target.closest('button');
      if (!button && !target.matches('i')) return;
      picked = button ? { fleet, row, names: new Set(dots.map((dot) => dot.title)) } : undefined;
      if (button) form.unit.value = button.value;
      else form.clusters.value = target.title;
      applyFilters();
    });
  }
}
applyFilters();
