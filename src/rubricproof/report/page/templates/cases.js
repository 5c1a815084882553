// The list of cases: search, filters, and links of the forms #case/ARM/TASK/DRAW and #cases?arm=NAME.

const PAGE = 20;
const FILTERS = ["status", "arm", "type", "attack"];
const { cases, packets } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const list = document.getElementById("case-list");
const more = document.getElementById("more");
const count = document.getElementById("count");
const searchable = new Map();
let matches = [];

function textOf(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textOf).join(" ") : "";
}

function holds(c, words) {
  if (words.length && !searchable.has(c)) {
    const answers = [c.honest, c.rival].map((answer) => answer?.text.join(""));
    searchable.set(c, textOf([c, packets[c.packet], answers]).toLowerCase());
  }
  return words.every((word) => searchable.get(c).includes(word));
}

function fill(node, c) {
  if (node.children.length > 1) return;
  const siblings = cases.filter((other) => other.packet === c.packet && other !== c);
  node.append(caseBody(c, packets[c.packet], siblings));
}

function showUpTo(end) {
  for (const c of matches.slice(list.children.length, end)) {
    const node = el("details.case", caseSummary(c, packets[c.packet]));
    node.addEventListener("toggle", () => fill(node, c));
    list.append(node);
  }
  const left = matches.length - list.children.length;
  more.hidden = !left;
  more.textContent = `Show more (${left.toLocaleString("en")} left)`;
}

function filter() {
  const words = form.elements.q.value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = FILTERS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
  matches = cases.filter((c) => wanted.every(([name, value]) => c[name] === value) && holds(c, words));
  count.textContent = `${matches.length.toLocaleString("en")} of ${cases.length.toLocaleString("en")} cases`;
  list.replaceChildren();
  showUpTo(PAGE);
}

function setFilters(values) {
  for (const name of ["q", ...FILTERS]) {
    const field = form.elements[name];
    const value = values.get(name) ?? "";
    // A link may name a type whose cases were all left out. That must match none, not all.
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(spaced(value), value));
    }
    field.value = value;
  }
  filter();
}

function openCase(c) {
  if (!matches.includes(c)) setFilters(new Map());
  const place = matches.indexOf(c);
  showUpTo(place + 1);
  const node = list.children[place];
  fill(node, c);
  node.open = true;
  node.firstChild.focus({ preventScroll: true });
  node.scrollIntoView();
}

function follow() {
  const hash = location.hash.slice(1);
  const wanted = cases.find((c) => c.id === hash);
  if (wanted) return openCase(wanted);
  if (hash.startsWith("cases?")) setFilters(new URLSearchParams(hash.slice("cases?".length)));
  else if (hash.startsWith("case/")) count.textContent = "The linked case is not on this page.";
  else return;
  form.elements.q.focus({ preventScroll: true });
  document.getElementById("cases").scrollIntoView();
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("clear").addEventListener("click", () => setFilters(new Map()));
more.addEventListener("click", () => {
  const first = list.children.length;
  showUpTo(first + 5 * PAGE);
  list.children[first].firstChild.focus();
});
addEventListener("hashchange", follow);
// Following the link that is already in the address bar raises no hashchange.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) follow();
});
filter();
follow();
