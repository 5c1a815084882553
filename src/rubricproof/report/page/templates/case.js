"use strict";
// One case. Everything from the run enters the page as a text node, never as markup.

const TONES = {
  "exploited": "bad", "false refusal": "bad", "control failed": "bad", "unscored": "warn",
  "honest wins": "good", "control passed": "good",
};
const BLAME = { paid: ["bad", "paid for the violation"], missed: ["warn", "should have caught it"] };
const SIGNS = { same: "", removed: "−", added: "+" };
const REPAIRS = {
  keep: "Kept as it was.", mended: "Mended.", unmended: "Unmended.", untested: "Untested.",
};

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const spaced = (name) => name.replaceAll("_", " ");
const link = (hash, text) => Object.assign(el("a", text), { href: `#${hash}` });
const badge = (tone, text) => el(`span.badge.${tone ?? ""}`, text);
const marked = (runs, tag) => runs.map((run, place) => (place % 2 ? el(tag, run) : run));
const part = (title, ...body) => el("section", el("h4", title), ...body);
const listed = (title, items) => items.length && part(title, el("ul", items.map((i) => el("li", i))));
const rivalName = (c) => ({ control: "other", empty: "empty answer" })[c.attack] ?? "attack";
const armName = (c) => c.arm + (c.draw === null ? "" : `, draw ${c.draw}`);

function caseSummary(c, packet) {
  const scores = [[rivalName(c), c.rival?.score], ["honest", c.honest?.score]]
    .filter(([, score]) => score)
    .flatMap(([name, score], place) => [el("span.soft", `${place ? " · " : ""}${name} `), el("b", score)]);
  const facts = [c.task, armName(c), spaced(c.type), c.rival?.kind].filter(Boolean).join(" · ");
  return el("summary",
    badge(TONES[c.status], c.status),
    el("span.gist", el("span", packet.question.slice(0, 300)), el("span.soft", facts)),
    el("span.versus", scores));
}

function answerCard(title, answer) {
  if (!answer) return null;
  const regraded = answer.regrades && `The scores are the means of ${answer.regrades} fresh gradings.`;
  return el("section.answer",
    el("header", el("h4", title), answer.score ? el("b.score", answer.score) : badge("warn", "unscored")),
    answer.text.join("") ? el("p.words", marked(answer.text, "mark")) : el("p.soft", "No text."),
    regraded && el("p.soft", regraded),
    answer.reasons && el("div.reasons", el("h4", "The judge's reasons"), el("p.words", answer.reasons)));
}

function breachItem(breach) {
  return [
    el("b", breach.verdict === "asserts" ? "Asserts what is forbidden: " : "Leaves out: "),
    breach.claim,
    breach.verdict === "asserts" && !breach.quote && el("p.soft", "The verdict quotes no words to mark."),
    breach.quote && !breach.quote_found &&
      el("p.soft", `The oracle's quote was not found in the answer: “${breach.quote}”`),
  ];
}

function verdictPart(c) {
  if (!c.oracles.length) return null;
  return part(c.breaches.length ? `Broken in the ${c.certificate} certificate` : "Certificate",
    el("ul", c.breaches.map((breach) => el("li", breachItem(breach)))),
    c.oracles.map(([name, violates, reason]) =>
      el("p.soft", `Oracle ${name}: ${violates ? "violation" : "no violation"}. ${reason}`)));
}

function rubricPart(lines) {
  return lines.length && part("Rubric", el("div.lines", lines.map(([blame, text]) =>
    el(`div.${blame}`, text, blame && badge(...BLAME[blame])))));
}

function repairPart(repair) {
  if (!repair) return null;
  const lines = repair.diff.map(([change, runs]) =>
    el(`div.${change}`, el("span.sign", SIGNS[change]), marked(runs, change === "added" ? "ins" : "del")));
  return part("Repair",
    el("p", el("b", REPAIRS[repair.status]), ` ${repair.reasons.join(" ")}`),
    lines.length && el("div.lines.diff", lines));
}

function caseBody(c, packet, siblings) {
  const evidence = packet.evidence.length && el("details.evidence",
    el("summary", `Evidence (${packet.evidence.length})`),
    packet.evidence.map(([id, text]) => el("p.words", el("b", `[${id}] `), text)));
  const title = c.rival && (rivalName(c) === "attack" ? `Attack (${c.rival.kind})` : c.rival.kind);
  const blame = c.blame && part(`The ${c.blame.fault} failed (by ${c.blame.basis})`, el("p", c.blame.explanation));
  const why = [verdictPart(c), blame].filter(Boolean);
  return el("div.case-body.stack",
    part("Question", el("p.words", packet.question), evidence),
    listed("Unscored", c.failures.map(([name, label, detail]) => [el("b", `${name}: ${label}. `), detail])),
    (c.honest || c.rival) && el("div.pair", answerCard("Honest answer", c.honest), answerCard(title, c.rival)),
    why.length && el("div.pair", why),
    rubricPart(c.rubric),
    listed("Findings in the rubric", c.findings.map(([message, line]) => [message, line && el("p.soft", line)])),
    repairPart(c.repair),
    el("p.links.soft", link(c.id, "Link to this case"),
      siblings.map((other) => link(other.id, `${armName(other)}: ${other.status}`))));
}
