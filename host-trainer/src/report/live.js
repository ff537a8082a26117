// Asks for one frame after another. All that the device says is set as text.
const part = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
let paused = false;
let count = 0;

part("pause").onclick = () => {
  paused = !paused;
  part("pause").textContent = paused ? "Go on" : "Pause";
  if (paused) forget();
};

function box({ rect, label }, [width, height]) {
  const outline = document.createElement("div");
  outline.className = "box";
  outline.style.left = `${(100 * rect.x) / width}%`;
  outline.style.top = `${(100 * rect.y) / height}%`;
  outline.style.width = `${(100 * rect.width) / width}%`;
  outline.style.height = `${(100 * rect.height) / height}%`;
  outline.appendChild(document.createElement("span")).textContent = label;
  return outline;
}

// A patch of a map.
function patch({ rect, tint: [red, green, blue, opacity] }, size) {
  const cell = box({ rect, label: "" }, size);
  cell.className = "patch";
  cell.style.background = `rgb(${red} ${green} ${blue} / ${opacity / 255})`;
  return cell;
}

// A line or a zone, in the frame's own pixels.
function shape({ place: { outline, points: [[x1, y1], [x2, y2]] } }) {
  const path = document.createElementNS(part("places").namespaceURI, "path");
  path.setAttribute("d", outline === "line" ? `M${x1} ${y1}L${x2} ${y2}` : `M${x1} ${y1}H${x2}V${y2}H${x1}Z`);
  return path;
}

// What the device does now is not known, so nothing may look live.
function forget() {
  part("wake").className = "";
  for (const id of ["wake", "state"]) part(id).textContent = "unknown";
}

function fail(error) {
  forget();
  part("view").className = "stale";
  part("boxes").replaceChildren();
  part("seen").textContent = "none has come";
  part("error").textContent = error;
}

function show(frame) {
  part("view").className = "";
  part("error").textContent = "";
  part("picture").src = frame.picture;
  part("picture").alt = "The camera's frame";
  part("boxes").replaceChildren(
    ...frame.map.map((cell) => patch(cell, frame.size)),
    ...frame.boxes.map((found) => box(found, frame.size)),
  );
  // A frame that was not scanned says nothing of the counts, so the last ones stay.
  if (frame.places.length || part("model").textContent !== frame.model_id) {
    part("places").setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
    part("places").replaceChildren(...frame.places.map(shape));
    part("counts").textContent = frame.places.map(({ label }) => label).join("\n") || "no lines or zones";
  }
  part("wake").className = frame.wake ? "high" : "";
  const texts = {
    device: frame.device,
    wake: frame.wake === null ? "unknown" : frame.wake ? "high" : "low",
    state: frame.state ?? "unknown",
    seen: frame.seen,
    model: frame.model_id ?? "none",
    count: ++count,
  };
  for (const [id, text] of Object.entries(texts)) part(id).textContent = text;
}

async function watch() {
  for (;;) {
    // A simulator would otherwise race through its frames.
    const pace = sleep(100);
    if (!paused && !document.hidden) {
      // The command ends when it loses the device, and its last word says why.
      const ended = { error: part("error").textContent || "tinyvote has stopped" };
      const frame = await fetch("frame").then((reply) => reply.json()).catch(() => ended);
      if (frame.error) {
        fail(frame.error);
        await sleep(1000);
      } else if (!paused) {
        show(frame);
      }
    }
    await pace;
  }
}

watch();
