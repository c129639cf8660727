// Texts come from images and files, so they are only ever set as text, never as markup.
const $ = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
const perCent = (share) => `${Math.floor(100 * share)}%`;
const STEP = 50;
const STEPS = { "line-samples": "Drawing lines", transcripts: "Learning your lines" };
let shownCount = STEP;
let tried = null;

async function ask(route, options) {
  const response = await fetch(route, options).catch(() => {
    throw new Error("The service does not answer. Is it still running?");
  });
  const body = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(body.error ?? body[0].error);
  return body;
}

// An action's failure stays on the page until another action succeeds.
const told = (action) => async (...given) => {
  try {
    await action(...given);
    $("problem").hidden = true;
  } catch (error) {
    Object.assign($("problem"), { textContent: error.message, hidden: false });
  }
};

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function mark({ quad, label, angle }, size) {
  const [x, y] = [0, 1].map((axis) => quad.reduce((sum, corner) => sum + corner[axis], 0) / 4);
  const transform = `translate(${x} ${y}) rotate(${-angle}) translate(0 ${-0.9 * size})`;
  const text = shape("text", { transform, "font-size": 0.8 * size, "stroke-width": size / 7 });
  text.textContent = label;
  return [shape("polygon", { points: quad.join(" ") }), text];
}

function markLine(characters) {
  const heights = characters.map(({ quad }) => Math.hypot(quad[3][0] - quad[0][0], quad[3][1] - quad[0][1]));
  const size = heights.sort((a, b) => a - b)[Math.floor(0.7 * heights.length)];
  return characters.flatMap((each) => mark(each, size));
}

const tryImage = told(async (file) => {
  if (!(tried = file)) return;
  $("tried").hidden = true;
  const [record] = [await ask($("kind").value, { method: "POST", body: file })].flat();
  URL.revokeObjectURL($("shown").src);
  $("shown").src = URL.createObjectURL(file);
  // A browser cannot show every format that can be read.
  $("stage").hidden = await $("shown").decode().then(() => false, () => true);
  $("marks").setAttribute("viewBox", `0 0 ${$("shown").naturalWidth} ${$("shown").naturalHeight}`);
  const lines = record.lines?.map(({ span }) => record.characters.slice(...span)) ?? [record.characters];
  $("marks").replaceChildren(...lines.flatMap(markLine));
  $("answer").textContent = record.text || "No text was found.";
  $("sureness").textContent = record.text ? `${perCent(record.confidence)} sure that all of it is right` : "";
  $("tried").hidden = false;
});

function makeRow(reading) {
  const row = $("row").content.firstElementChild.cloneNode(true);
  const [picture, field, state, undo] = ["img", "textarea", ".state", ".undo"].map((each) => row.querySelector(each));
  const showState = () => {
    const isSaved = field.value === reading.correction;
    const isEdited = field.value !== (reading.correction ?? reading.text);
    row.classList.toggle("saved", isSaved);
    undo.hidden = reading.correction === null;
    const now = reading.text === reading.correction ? "" : `; the model reads “${reading.text}”`;
    state.textContent = reading.error ?? (isSaved ? `Saved${now}` : isEdited ? "Not saved yet" : `${perCent(reading.confidence)} sure`);
  };
  const save = async (text) => {
    const body = JSON.stringify({ path: reading.path, text });
    await ask("correction", { method: "PUT", body, headers: { "Content-Type": "application/json" } });
    reading.correction = text;
    showState();
    showCounts(await ask("readings?count=0"));
  };
  row.dataset.path = row.querySelector(".name").textContent = reading.path;
  picture.onload = () => picture.classList.toggle("whole", picture.naturalHeight > 150);
  if (!reading.error) picture.src = `picture?${new URLSearchParams({ path: reading.path })}`;
  Object.assign(field, { value: reading.correction ?? reading.text, disabled: "error" in reading, oninput: showState });
  field.setAttribute("aria-label", `The text of ${reading.path}`);
  field.onfocus = () => field.select();
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (field.value.includes("\ufffd")) return void (state.textContent = "Replace each \ufffd with its character");
    told(save)(field.value);
    (row.nextElementSibling?.querySelector("textarea") ?? $($("more").hidden ? "teach" : "more")).focus();
  };
  undo.onclick = told(() => save(null));
  showState();
  return row;
}

function showCounts({ total, checked, pending }) {
  $("counts").textContent = pending ? `Reading ${total} of ${total + pending} images…` : `${checked} of ${total} checked`;
}

// With `keep`, rows stay where they are, so that nothing that is being typed is lost.
async function showReadings(keep) {
  let listing = await ask("readings?count=0&refresh=true");
  for (; listing.pending; listing = await ask("readings?count=0")) {
    showCounts(listing);
    await pause(300);
  }
  listing = await ask(`readings?count=${keep ? listing.total : shownCount}`);
  const unsaved = (row) => row.querySelector(".state").textContent === "Not saved yet";
  const kept = [...$("rows").children].filter((row) => keep || unsaved(row));
  const paths = new Set(kept.map((row) => row.dataset.path));
  const added = listing.readings.filter(({ path }) => !paths.has(path)).slice(0, shownCount - kept.length).map(makeRow);
  $("rows").replaceChildren(...kept, ...added);
  $("more").hidden = kept.length + added.length >= listing.total;
  showCounts(listing);
  added[0]?.querySelector("textarea").focus({ preventScroll: !keep });
}

function describe({ images, before, after, misfits, model }) {
  const rates = after === null ? "They are too few to estimate an error rate."
    : `Characters read wrongly, in images held out in turn: ${before}% before, ${after}% after.`;
  const left = misfits.length ? ` Left out, as their text was not found in them: ${misfits.join(", ")}.` : "";
  return `Learned from ${images} images. ${rates}${left} The new model is in use, and saved as ${model}.`;
}

async function followTeaching() {
  let teaching = await ask("teaching");
  const wasRunning = teaching.state === "running";
  for (; teaching.state === "running"; teaching = await ask("teaching")) {
    [$("teach").disabled, $("progress").hidden] = [true, false];
    if (teaching.total) $("progress").value = teaching.done / teaching.total;
    $("outcome").textContent = `${STEPS[teaching.step] ?? "Teaching"}…`;
    await pause(300);
  }
  [$("teach").disabled, $("progress").hidden] = [false, true];
  $("outcome").textContent = teaching.state === "done" ? describe(teaching) : (teaching.error ?? "");
  if (wasRunning) await Promise.all([showStatus(), showReadings(false)]);
}

async function showStatus() {
  const { model, table } = await ask("status");
  [$("model").textContent, $("table").textContent] = [model, table];
  [$("review").hidden, $("no-folder").hidden] = [!table, Boolean(table)];
  return table;
}

$("file").onchange = (event) => tryImage(event.target.files[0]);
$("kind").onchange = () => tryImage(tried);
document.ondragover = (event) => event.preventDefault();
document.ondrop = document.onpaste = (event) => {
  const [file] = (event.dataTransfer ?? event.clipboardData).files;
  if (!file) return;
  event.preventDefault();
  tryImage(file);
};
$("more").onclick = told(() => ((shownCount += STEP), showReadings(true)));
$("teach").onclick = told(() => ask("teaching", { method: "POST" }).then(followTeaching));
told(async () => (await showStatus()) && (await showReadings(false), followTeaching()))();
