// Sends the form to /interpret, and draws the reading and its reasons as bars.
const EXAMPLE = {
  utterance: "What a smooth trip.",
  context: "Two of Mara's flights were cancelled, and her suitcase went to Oslo.",
  speaker: "Mara",
  meanings: "The journey went well.\nThe journey went badly.",
};
const form = document.querySelector("form");
const submit = form.querySelector("[type=submit]");
const [answer, reasons] = ["answer", "reasons"].map((id) => document.getElementById(id));

function bars(title, probabilities, quiet) {
  const rows = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).map(([name, probability]) => {
    const bar = element("span");
    bar.style.width = `${100 * probability}%`;
    const track = Object.assign(element("td", bar), { className: "track" });
    return element("tr", element("th", name), track, element("td", probability.toFixed(2)));
  });
  return [element("h2", title), Object.assign(element("table", ...rows), { className: quiet ? "bars quiet" : "bars" })];
}

function show(reading, remark) {
  const likely = Object.keys(reading.by_strategy).filter((name) => name === "literal" || reading.strategies[name] >= 0.1);
  const sections = [bars("How it was said", reading.strategies)];
  if (remark.meanings.length) {
    sections.unshift(bars("What was meant", reading.meanings));
    if (remark.context.trim()) sections.push(bars("What the story alone suggests", reading.prior, true));
    sections.push(...likely.map((name) => bars(`What it would mean, read as ${name}`, reading.by_strategy[name], true)));
  }
  say(`${reading.strategy[0].toUpperCase()}${reading.strategy.slice(1)}: ${reading.meaning}`);
  reasons.append(...sections.flat());
  answer.scrollIntoView({ block: "nearest" });
}

function say(text, className = "") {
  Object.assign(answer, { textContent: text, className });
  reasons.replaceChildren();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { key, meanings, ...fields } = Object.fromEntries(new FormData(form));
  const remark = { ...fields, meanings: meanings.split("\n").filter((line) => line.trim()) };
  submit.disabled = true;
  say("Reading…");
  try {
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch("interpret", { method: "POST", headers, body: JSON.stringify(remark) });
    const body = await response.json();
    if (response.status === 401) document.getElementById("key").hidden = false;
    if (response.ok) show(body, remark);
    else say(response.status === 401 ? "Enter this service's key." : body.detail, "error");
  } catch {
    say("The service did not answer.", "error");
  }
  submit.disabled = false;
});

document.getElementById("example").addEventListener("click", () => {
  for (const [name, value] of Object.entries(EXAMPLE)) form.elements[name].value = value;
  form.requestSubmit();
});
