// Polls /status and /view, and draws the spectrum above a waterfall. Text from the run is only ever
// set as textContent.
"use strict";

const POLL_MILLISECONDS = 200;
const ROWS = 200;
const FEWEST_CHANNELS = 16;
const COLOURS = { text: "#93a0b4", grid: "#263042", latest: "#4f7cb3", average: "#ffd166" };
const SHADES = [[8, 8, 30], [70, 20, 110], [170, 45, 100], [245, 130, 45], [252, 250, 190]];
const LOST_SHADE = [60, 66, 76];

const element = (id) => document.getElementById(id);
const canvas = element("plot");
const pen = canvas.getContext("2d");
const waterfall = document.createElement("canvas");

let run = { channels: null }; // The latest /status.
let shown = null; // The channels in view, as {first, count}. They may be fractions.
let average = null; // A trace, with the strongest channel of each column.
let rows = []; // Traces, the newest first. Each keeps the channels that it was fetched for.
let fetched = ""; // The channels and columns that the rows were last asked for.
let isFlat = false;
let bandpass = []; // In dB, at the middles of equal parts of the band.
let pointer = null;
let area = null; // In CSS pixels.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const decibels = (power) => (power > 0 ? 10 * Math.log10(power) : NaN);
const channelAt = (x) => shown.first + ((x - area.left) / area.width) * shown.count;
const xOf = (channel) => area.left + ((channel - shown.first) / shown.count) * area.width;
const edgeOf = (trace, column) =>
  trace.first + Math.floor((column * trace.count) / trace.values.length);

// The column that holds a channel. It may be outside the trace.
const columnOf = (trace, channel) =>
  Math.ceil(((Math.floor(channel) - trace.first + 1) * trace.values.length) / trace.count) - 1;

// Without a sample rate, the axis counts channels.
function frequencyAxis() {
  if (run.frequency_step_hz === null) return { start: 0, step: 1, unit: "channel" };
  const end = run.frequency_start_hz + run.channels * run.frequency_step_hz;
  const highest = Math.max(Math.abs(run.frequency_start_hz), Math.abs(end));
  const [scale, unit] = highest >= 1e6 ? [1e6, "MHz"] : highest >= 1e3 ? [1e3, "kHz"] : [1, "Hz"];
  return { start: run.frequency_start_hz / scale, step: run.frequency_step_hz / scale, unit };
}

const decimalsFor = (step) => clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 12);

function ticksBetween(low, high, most) {
  const least = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high && ticks.length < 50; i++)
    ticks.push({ value: i * step, label: (i * step).toFixed(decimalsFor(step)) });
  return ticks;
}

const duration = (seconds) =>
  seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`;

// tw_display_extract() in display.c makes these bytes.
function takeView(bytes) {
  const [first, count, columns, firstRow, rowCount, newRows, seconds] = new Float64Array(bytes, 0, 7);
  const times = new Float64Array(bytes, 56, newRows);
  const excesses = new Float64Array(bytes, 56 + 8 * newRows, newRows);
  const offset = 56 + 16 * newRows;
  const values = new Float32Array(bytes, offset, columns).map(decibels);
  const channels = new Uint32Array(bytes, offset + 4 * columns, columns);
  const codes = new Uint16Array(bytes, offset + 8 * columns, newRows * columns);
  const powers = new Float32Array(Uint32Array.from(codes, (code) => code << 15).buffer);
  average = { first, count, values, plain: values, channels, seconds };
  rows = rows.filter((row) => row.number >= firstRow && row.number < rowCount - newRows);
  times.forEach((time, i) => {
    const own = powers.slice(i * columns, (i + 1) * columns).map(decibels);
    const number = rowCount - newRows + i;
    rows.unshift({ first, count, values: own, plain: own, time, number, excess: excesses[i] });
  });
  rows.length = Math.min(rows.length, ROWS);
}

function bandpassAt(channel) {
  const place = clamp((channel / run.channels) * bandpass.length - 0.5, 0, bandpass.length - 1);
  const [below, above] = [Math.floor(place), Math.ceil(place)].map((i) => bandpass[i]);
  return below + (above - below) * (place % 1);
}

function flatten() {
  for (const trace of average ? [average, ...rows] : []) {
    const width = trace.count / trace.plain.length;
    const flat = (value, column) => value - bandpassAt(trace.first + (column + 0.5) * width);
    trace.values = isFlat && bandpass.length ? trace.plain.map(flat) : trace.plain;
  }
}

function valuesInView(trace) {
  const first = Math.max(columnOf(trace, shown.first), 0);
  const last = columnOf(trace, shown.first + shown.count - 1e-6);
  return trace.values.slice(first, Math.max(last + 1, 0)).filter(Number.isFinite).sort();
}

function drawTrace(trace, colour, yOf) {
  pen.beginPath();
  let isJoined = false;
  trace.values.forEach((value, column) => {
    const left = xOf(edgeOf(trace, column));
    if (Number.isFinite(value)) {
      pen[isJoined ? "lineTo" : "moveTo"](left, yOf(value));
      pen.lineTo(xOf(edgeOf(trace, column + 1)), yOf(value));
    }
    isJoined = Number.isFinite(value);
  });
  pen.strokeStyle = colour;
  pen.stroke();
}

function label(text, x, y, align, colour = COLOURS.text) {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function line(x, y, width, height, colour = COLOURS.grid) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

function drawSpectrum() {
  const [means, latest] = [average, rows[0]].map(valuesInView);
  // A single frame has deep dips, which should not set the scale.
  const ends = [means[0], means.at(-1), latest[latest.length >> 5], latest.at(-1)];
  const known = ends.some(Number.isFinite) ? ends.filter(Number.isFinite) : [0];
  const spread = Math.max(Math.max(...known) - Math.min(...known), 0.2);
  // Coarse steps keep the scale from moving with every spectrum.
  const step = 2 ** Math.ceil(Math.log2(spread / 8));
  const low = step * Math.floor(Math.min(...known) / step - 0.2);
  const high = step * Math.ceil(Math.max(...known) / step + 1);
  const yOf = (value) => area.top + ((high - value) / (high - low)) * area.spectrumHeight;
  for (const tick of ticksBetween(low, high, area.spectrumHeight / 36)) {
    line(area.left, yOf(tick.value), area.width, 1);
    label(tick.label, area.left - 6, yOf(tick.value), "right");
  }
  label("dB", area.left - 6, 8, "right");
  const axis = frequencyAxis();
  const [lowest, highest] = [0, shown.count].map((n) => axis.start + (shown.first + n - 0.5) * axis.step);
  const bottom = area.top + area.spectrumHeight;
  const room = pen.measureText(highest.toFixed(decimalsFor((highest - lowest) / 10))).width + 30;
  for (const tick of ticksBetween(lowest, highest, area.width / Math.max(room, 70))) {
    const x = xOf((tick.value - axis.start) / axis.step + 0.5);
    const half = pen.measureText(tick.label).width / 2;
    line(x, area.top, 1, area.spectrumHeight + 3);
    if (x - half > area.left - 4 && x + half < area.left + area.width + 6)
      label(tick.label, x, bottom + 13, "center");
  }
  label(axis.unit === "channel" ? "chan." : axis.unit, area.left - 8, bottom + 13, "right");
  label("latest", area.left + 12, 8, "left", COLOURS.latest);
  const length = Number.isFinite(average.seconds) ? ` of ${duration(average.seconds)}` : "";
  label(`average${length}`, area.left + 62, 8, "left", COLOURS.average);
  pen.save();
  pen.beginPath();
  pen.rect(area.left, area.top, area.width, area.spectrumHeight);
  pen.clip();
  drawTrace(rows[0], COLOURS.latest, yOf);
  drawTrace(average, COLOURS.average, yOf);
  pen.restore();
}

const palette = Array.from({ length: 256 }, (_, i) => {
  const place = (i / 256) * (SHADES.length - 1);
  const [from, to] = SHADES.slice(Math.floor(place));
  return from.map((part, j) => part + (to[j] - part) * (place % 1));
});

// The colours span the noise and some way above it, so that a weak line shows beside a strong one.
function drawWaterfall() {
  const levelsOf = (row) => [...valuesInView(row)].map((value) => value - row.excess);
  const sample = Float32Array.from(rows.filter((_, i) => i % 8 === 0).flatMap(levelsOf)).sort();
  const at = (share) => sample[Math.floor(share * (sample.length - 1))] ?? 0;
  const low = at(0.05);
  const span = Math.max(6 * (at(0.8) - low), 0.1);
  const width = Math.round(area.width);
  const image = new ImageData(width, ROWS);
  // A much coarser row would show one line as a burst across the view.
  const channelsAColumn = (trace) => trace.count / trace.values.length;
  rows.forEach((row, y) => {
    if (channelsAColumn(row) > 4 * channelsAColumn(rows[0])) return;
    for (let x = 0; x < width; x++) {
      const first = columnOf(row, shown.first + (x / width) * shown.count);
      const last = columnOf(row, shown.first + ((x + 0.999) / width) * shown.count);
      if (first < 0 || first >= row.values.length) continue;
      let value = row.values[first];
      for (let i = first + 1; i <= last; i++)
        if (row.values[i] > value || Number.isNaN(value)) value = row.values[i];
      const shade = Number.isFinite(value)
        ? palette[clamp(Math.floor(20 + ((value - row.excess - low) / span) * 235), 0, 255)]
        : LOST_SHADE;
      const place = 4 * (y * width + x);
      for (let part = 0; part < 3; part++) image.data[place + part] = shade[part];
      image.data[place + 3] = 255;
    }
  });
  Object.assign(waterfall, { width, height: ROWS });
  waterfall.getContext("2d").putImageData(image, 0, 0);
  line(area.left, area.waterfallTop, area.width, area.waterfallHeight, "#0b0e13");
  pen.imageSmoothingEnabled = false;
  pen.drawImage(waterfall, area.left, area.waterfallTop, area.width, area.waterfallHeight);
  const right = area.left + area.width - 56;
  palette.forEach((shade, i) => line(right - 64 + i / 4, 3, 1, 10, `rgb(${shade})`));
  label(`${span.toFixed(1)} dB`, right + 5, 8, "left");
  label("now", area.left - 4, area.waterfallTop + 5, "right");
  for (let i = ROWS / 8; i < rows.length && Number.isFinite(rows[0].time); i += ROWS / 8) {
    const y = area.waterfallTop + (i / ROWS) * area.waterfallHeight;
    const age = rows[0].time - rows[i].time;
    const text = age < 600 ? `${age.toFixed(age < 10 ? 1 : 0)} s` : `${Math.round(age / 60)} min`;
    label(`−${text}`, area.left - 4, y, "right");
  }
}

function drawCursor() {
  const isInside = pointer && pointer.x >= area.left && pointer.x < area.left + area.width;
  const channel = isInside ? channelAt(pointer.x) : -1;
  const column = columnOf(average, channel);
  element("cursor").textContent = "";
  if (!isInside || column < 0 || column >= average.values.length) return;
  const strongest = average.channels[column];
  const axis = frequencyAxis();
  const frequency = (axis.start + strongest * axis.step).toFixed(decimalsFor(axis.step) + 1);
  const index = Math.floor(((pointer.y - area.waterfallTop) / area.waterfallHeight) * ROWS);
  const row = rows[index] ?? rows[0];
  const level = (value) => (Number.isFinite(value) ? `${value.toFixed(2)} dB` : "no data");
  const age = rows[0].time - row.time;
  const when = row === rows[0] ? "latest" : age > 0 ? `${duration(age)} ago` : "then";
  element("cursor").textContent = [
    ...(axis.unit === "channel" ? [] : [`${frequency} ${axis.unit}`]),
    `channel ${strongest}`,
    `average ${level(average.values[column])}`,
    `${when} ${level(row.values[columnOf(row, channel)])}`,
  ].join(" · ");
  line(pointer.x, area.top, 1, area.waterfallTop + area.waterfallHeight - area.top, "#ffffff60");
}

function draw() {
  const { width, height } = canvas.getBoundingClientRect();
  const ratio = window.devicePixelRatio;
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const spectrumHeight = Math.round(0.4 * height);
  const waterfallTop = spectrumHeight + 46;
  area = { left: 50, width: Math.max(width - 58, 1), top: 20, spectrumHeight, waterfallTop };
  area.waterfallHeight = height - waterfallTop;
  pen.scale(ratio, ratio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  if (!rows.length) return label("No spectrum yet", width / 2, height / 3, "center");
  drawSpectrum();
  drawWaterfall();
  drawCursor();
}

let isDrawDue = false;
function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    draw();
  });
}

function show(first, count) {
  count = clamp(count, Math.min(FEWEST_CHANNELS, run.channels), run.channels);
  shown = { first: clamp(first, 0, run.channels - count), count };
  redraw();
}

// The channel under `x` stays in place. Where a column has many, the strongest does, so that a
// narrow line can be followed all the way down.
function zoom(factor, x = area.left + area.width / 2) {
  if (!shown) return;
  const share = clamp((x - area.left) / area.width, 0, 1);
  let channel = shown.first + share * shown.count;
  if (factor < 1 && average && shown.count > area.width / 4) {
    const middle = columnOf(average, channel);
    const reach = Math.ceil((4 / area.width) * (shown.count / average.count) * average.values.length);
    let best = middle;
    for (let i = middle - reach; i <= middle + reach; i++)
      if (average.values[i] > average.values[best] + 0.1) best = i;
    channel = best in average.channels ? average.channels[best] + 0.5 : channel;
  }
  const count = clamp(shown.count * factor, Math.min(FEWEST_CHANNELS, run.channels), run.channels);
  show(channel - share * count, count);
}

const pressed = new Map(); // The x of each finger or button.
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, event.offsetX);
  canvas.onpointermove(event);
};
canvas.onpointerup = canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
canvas.onpointermove = (event) => {
  pointer = { x: event.offsetX, y: event.offsetY };
  const before = pressed.get(event.pointerId);
  const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
  if (before !== undefined && shown) {
    pressed.set(event.pointerId, pointer.x);
    if (other === undefined)
      show(shown.first + ((before - pointer.x) / area.width) * shown.count, shown.count);
    else zoom(Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(pointer.x - other), 20), other);
  }
  redraw();
};
canvas.onpointerleave = (event) => {
  if (event.pointerType === "mouse") pointer = null;
  redraw();
};
canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(2 ** clamp(event.deltaY / (event.deltaMode ? 6 : 200), -1, 1), event.offsetX);
};
canvas.ondblclick = (event) => zoom(1 / 4, event.offsetX);
element("zoom-in").onclick = () => zoom(1 / 2);
element("zoom-out").onclick = () => zoom(2);
element("whole").onclick = () => shown && show(0, run.channels);
element("flatten").onclick = () => {
  isFlat = !isFlat;
  element("flatten").setAttribute("aria-pressed", isFlat);
  flatten();
  redraw();
};
element("reset").onclick = () => fetch("reset", { method: "POST" }).catch(() => {});
window.onresize = redraw;

function setText(id, text, isBad = false) {
  element(id).textContent = text;
  element(id).className = isBad ? "bad" : "";
}

let lastSamples = { count: 0, time: 0 };
function showStatus() {
  const name = [run.source, run.telescope].filter(Boolean).join(", ");
  document.title = `${name || run.input} – Twite`;
  setText("name", name || "Twite");
  setText("input", run.input);
  if (run.samples !== lastSamples.count) lastSamples = { count: run.samples, time: Date.now() };
  const isSilent = run.samples > 0 && Date.now() - lastSamples.time > 3000;
  setText("state", !run.samples ? "waiting" : isSilent ? "no samples" : "running", isSilent);
  const percent = (share, decimals) => (share === null ? "–" : `${(100 * share).toFixed(decimals)}%`);
  setText("load", percent(run.load, 0), run.backlog > 0.25);
  const isLosing = run.lost_share > 1e-4;
  setText("loss", percent(isSilent ? null : run.lost_share, isLosing ? 2 : 0), isLosing);
  element("packets").parentNode.hidden = !run.packets;
  const counts = Object.entries(run.packets ?? {}).filter(([fate, n]) => n || fate === "received");
  setText("packets", counts.map(([fate, n]) => `${n.toLocaleString("en")} ${fate.replaceAll("_", " ")}`).join(", "));
  if (element("notes").children.length !== run.notes.length)
    element("notes").replaceChildren(
      ...run.notes.map((note) => Object.assign(document.createElement("li"), { textContent: note })),
    );
}

async function update() {
  const options = { signal: AbortSignal.timeout(10000) };
  const before = run;
  run = await (await fetch("status", options)).json();
  showStatus();
  // Another run may have started on the same port.
  if (run.channels !== before.channels || run.samples < before.samples) {
    rows = [];
    shown = run.channels ? { first: 0, count: run.channels } : null;
  }
  if (!shown) return;
  const first = Math.floor(shown.first);
  const count = Math.ceil(shown.first + shown.count) - first;
  const query = `first=${first}&count=${count}&columns=${Math.round(area.width)}`;
  const after = query === fetched && rows.length ? rows[0].number + 1 : 0;
  const bytes = await (await fetch(`view?${query}&after=${after}`, options)).arrayBuffer();
  if (isFlat) bandpass = new Float64Array(await (await fetch("bandpass", options)).arrayBuffer());
  fetched = query;
  if (bytes.byteLength) takeView(bytes);
  flatten();
}

async function poll() {
  try {
    if (!document.hidden) await update();
  } catch {
    setText("state", "ended, or out of reach", true);
  }
  redraw();
  setTimeout(poll, POLL_MILLISECONDS);
}

draw();
poll();
