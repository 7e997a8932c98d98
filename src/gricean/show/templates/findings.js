// Filters the documents and draws a page of them at a time.
const PAGE = 50;
const { columns, cards } = JSON.parse(document.getElementById("data").textContent);
const documents = cards
  .map(([row, strategy, probability, sentiment, before, evidence, after, cells]) =>
    ({ row, strategy, probability, sentiment, before, evidence, after, cells, flagged: strategy !== "literal" }))
  .sort((a, b) => b.flagged - a.flagged || b.probability - a.probability);
const form = document.querySelector("form");
const list = document.getElementById("documents");
const more = document.getElementById("more");
let found = [];

function card(each) {
  const percent = each.probability > 0.99 ? "over 99%" : `${Math.round(100 * each.probability)}%`;
  const verdict = each.flagged ? element("strong", `${each.strategy} ${percent}`) : element("span", "literal");
  const facts = [each.sentiment, `row ${each.row}`].filter(Boolean).map((fact) => element("span", fact));
  const text = element("p", each.before, each.evidence && element("mark", each.evidence), each.after);
  const cells = each.cells.flatMap(([column, value]) => [element("dt", columns[column]), element("dd", value)]);
  return element("article", element("header", verdict, ...facts), text, element("dl", ...cells));
}

// A term is a word to find anywhere, or "column:value" for a whole cell.
function test(term) {
  const bare = (text) => text.toLowerCase().replaceAll(" ", "");
  const [, name, wanted] = term.match(/^(.+?):(.+)$/) ?? [];
  const column = columns.findIndex((each) => bare(each) === name);
  if (column >= 0) return (each) => each.cells.some(([place, value]) => place === column && bare(value) === wanted);
  return (each) => {
    each.words ??= [each.before + each.evidence + each.after, ...each.cells.map((cell) => cell[1])].join(" ").toLowerCase();
    return each.words.includes(term);
  };
}

function filter() {
  const [strategy, sentiment] = [form.strategy.value, form.sentiment.value];
  const tests = form.search.value.toLowerCase().split(/\s+/).filter(Boolean).map(test);
  found = documents.filter((each) =>
    (strategy === "flagged" ? each.flagged : !strategy || each.strategy === strategy)
    && (!sentiment || each.sentiment === sentiment)
    && tests.every((passes) => passes(each)));
  list.replaceChildren();
  showMore();
}

function showMore() {
  list.append(...found.slice(list.childElementCount, list.childElementCount + PAGE).map(card));
  const [shown, total] = [list.childElementCount, found.length].map((count) => count.toLocaleString("en"));
  document.querySelector("[role=status]").textContent = found.length ? `Showing ${shown} of ${total}.` : "No document matches.";
  more.hidden = list.childElementCount === found.length;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
