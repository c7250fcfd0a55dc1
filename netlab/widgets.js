// The browser's half of explore(). A picture's key is its controls' positions, such as "3,0".

const PATIENCE = 1000; // milliseconds, after which a widget says that it is waiting
const REACH = 12; // How many positions to each side are drawn ahead, for the control in use.
const QUICK = 400; // milliseconds. A slower picture, drawn ahead, would hold up the one that is wanted.

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Build one control, and return a function that reads its position.
function addControl(parent, { label, slider, texts, start }) {
  const row = add(parent, slider ? "label" : "div", { className: "netlab-control" });
  add(row, "span", { textContent: label });
  if (slider) {
    const input = add(row, "input", { type: "range", max: texts.length - 1, value: start });
    input.autocomplete = "off"; // After Back, a browser would move it without a word.
    const shown = add(row, "span", { className: "netlab-value", ariaHidden: "true" });
    shown.style.minWidth = `${Math.max(...texts.map((text) => text.length))}ch`;
    input.oninput = () => (shown.textContent = input.ariaValueText = texts[input.value]);
    input.oninput();
    return () => input.value;
  }
  const group = add(row, "span", { role: "radiogroup", ariaLabel: label });
  const name = `netlab-${Math.random()}`;
  const buttons = texts.map((text, i) => {
    const choice = add(group, "label");
    const button = add(choice, "input", { type: "radio", name, checked: i === start });
    button.autocomplete = "off";
    choice.append(text);
    return button;
  });
  return () => buttons.findIndex((button) => button.checked);
}

// Build the figure. `request(key)` asks for a picture; the function returned takes its answer.
// One request is out at a time, so positions that a slider merely passes are never drawn.
// `free()` says whether the kernel has time to draw ahead.
function mount(root, { controls, description, frames }, request, free = () => false) {
  root.classList.add("netlab-explore", "tex2jax_ignore", "mathjax_ignore");
  root.dataset.preventSwipe = "";
  const form = add(root, "div", { className: "netlab-controls" });
  const readers = controls.map((control) => addControl(form, control));
  const current = () => readers.map((read) => read()).join();
  const image = add(root, "img", { alt: description });
  const note = add(root, "div", { className: "netlab-note" });
  const spoken = add(root, "div", { className: "netlab-spoken", role: "status" });
  const known = new Map(Object.entries(frames));
  let awaited = null;
  let pointed = null; // The number of the control to draw ahead for
  let timer, asked;

  function show(frame) {
    if (frame.png) image.src = `data:image/png;base64,${frame.png}`;
    note.textContent = frame.note;
    root.classList.toggle("netlab-failed", !frame.png);
  }

  function announce(frame) {
    const settings = controls.map(({ label, texts }, k) => `${label} ${texts[readers[k]()]}`);
    spoken.textContent = `${frame.png ? "Redrawn" : "Failed"} for ${settings.join(", ")}. ${frame.note}`;
  }

  function nearby() {
    for (let step = 1; pointed !== null && step <= 2 * REACH; step++) {
      const position = readers.map((read) => Number(read()));
      position[pointed] += step % 2 ? (step + 1) / 2 : -step / 2;
      if (position[pointed] in controls[pointed].texts && !known.has(position.join())) return position.join();
    }
  }

  function ask(key) {
    if (awaited !== null || !key) return;
    asked = performance.now();
    timer = setTimeout(() => root.classList.add("netlab-late"), PATIENCE);
    request((awaited = key));
  }

  function update(moved = true) {
    const key = current();
    root.ariaBusy = String(!known.has(key));
    if (!known.has(key)) return ask(key);
    show(known.get(key));
    if (moved) announce(known.get(key));
    ask(nearby());
  }

  [...form.children].forEach((control, number) => {
    for (const arrival of ["pointerenter", "focusin"]) {
      control.addEventListener(arrival, () => {
        if (pointed === number) return; // A click brings the focus, while the kernel draws ahead.
        pointed = free() ? number : null;
        ask(nearby());
      });
    }
    for (const departure of ["pointerleave", "focusout"]) {
      control.addEventListener(departure, () => pointed === number && (pointed = null));
    }
  });
  form.addEventListener("input", update);
  form.addEventListener("keydown", (event) => {
    // These keys move a control. Lab would take them to move between cells.
    if (/^(Arrow|Home|End)/.test(event.key)) event.stopPropagation();
  });
  update(false);
  return (key, frame) => {
    if (key !== awaited) return; // Another view of this widget asked.
    awaited = null;
    clearTimeout(timer);
    root.classList.remove("netlab-late");
    known.set(key, frame);
    if (!frame.png || performance.now() - asked > QUICK) pointed = null;
    if (root.ariaBusy === "true") {
      if (frame.png) show(frame); // even if the control has moved on, so that a drag plays like a film
      update();
    } else ask(nearby());
    if (!frame.png) known.delete(key); // It may only have been interrupted.
  };
}

function showFrames() {
  for (const data of document.querySelectorAll(".netlab-explore > script")) {
    mount(data.parentElement, JSON.parse(data.textContent));
    data.remove();
  }
}

function showLive({ model, el }) {
  const root = add(el, "div", { className: "netlab-live" });
  const retire = () => root.classList.remove("netlab-live"); // The saved picture takes over.
  model.on("comm_live_update comm:close", retire);
  function request(key) {
    try {
      model.send(key);
    } catch {
      retire(); // Lab does not tell a widget that its kernel was shut down.
    }
  }
  const free = () => model.widget_manager?.kernel?.status === "idle";
  const receive = mount(root, model.get("spec"), request, free);
  model.on("msg:custom", (frame) => receive(frame.key, frame));
}
