"use strict";
// Names come from a snapshot, so they reach the page only through textContent and attributes.

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

function showBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB` : `${bytes} B`;
}

// The squarified layout: tiles are laid in strips along the shorter side, and a strip takes tiles
// while that makes them more nearly square.
function layOut(tiles, measure, { x, y, width, height }) {
  const left = tiles.filter((tile) => tile[measure] > 0).sort((a, b) => b[measure] - a[measure]);
  const sum = (some) => some.reduce((total, tile) => total + tile[measure], 0);
  const boxes = [];
  while (left.length && width > 0 && height > 0) {
    const scale = (width * height) / sum(left);
    const side = Math.min(width, height);
    const worst = (strip) => {
      const thickness = (sum(strip) * scale) / side;
      const ratios = [strip[0], strip.at(-1)].map((tile) => (tile[measure] * scale) / thickness ** 2);
      return Math.max(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
    };
    const strip = [left.shift()];
    while (left.length && worst([...strip, left[0]]) <= worst(strip)) strip.push(left.shift());
    const thickness = (sum(strip) * scale) / side;
    const isColumn = width >= height;
    let along = 0;
    for (const tile of strip) {
      const length = (tile[measure] * scale) / thickness;
      boxes.push(isColumn
        ? { tile, x, y: y + along, width: thickness, height: length }
        : { tile, x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

function startTreemap(map) {
  const HUES = [212, 28, 152, 276, 48, 186, 344, 96];
  const HEADER = 46;
  const root = JSON.parse(map.dataset.tree);
  const switches = document.querySelectorAll("[data-measure]");
  let measure = switches.length ? "memory" : "bytes";
  let path = [root];

  function describe(tile) {
    const share = (100 * tile[measure]) / root[measure];
    return `${showBytes(tile[measure])}, ${share < 0.5 ? "<1" : share.toFixed(0)}%`;
  }

  function draw(tag, className, box) {
    const drawn = element(tag, className);
    const [left, top, width, height] = [box.x, box.y, box.width, box.height].map((pixels) => `${pixels}px`);
    Object.assign(drawn.style, { left, top, width, height });
    drawn.title = `${box.tile.name}: ${describe(box.tile)}`;
    if (box.width > 44 && box.height > 24) {
      const label = drawn.appendChild(element("span", "label"));
      label.append(element("b", "", box.tile.name));
      if (box.height > 42) label.append(element("span", "", describe(box.tile)));
    }
    return drawn;
  }

  function drawTile(box) {
    const { tile } = box;
    const button = draw("button", tile.children ? "tile opens" : "tile", box);
    button.setAttribute("aria-label", button.title);
    const place = root.children.indexOf(path[1] ?? tile) + (path[1] ? path.at(-1).children.indexOf(tile) : 0);
    button.style.setProperty("--hue", HUES[place % HUES.length]);
    if (!tile.children) return button;
    button.onclick = () => go([...path, tile]);
    button.append(...preview(box, 2));
    return button;
  }

  // What a tile holds, some levels down, as far as there is room.
  function preview(box, levels) {
    if (!levels || !box.tile.children || box.width <= 90 || box.height <= HEADER + 34) return [];
    const inside = { x: 4, y: HEADER, width: box.width - 10, height: box.height - HEADER - 6 };
    return layOut(box.tile.children, measure, inside).map((child) => {
      const drawn = draw("span", "inner", child);
      drawn.append(...preview(child, levels - 1));
      return drawn;
    });
  }

  function render() {
    const area = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
    map.replaceChildren(...layOut(path.at(-1).children ?? [], measure, area).map(drawTile));
    document.getElementById("trail").replaceChildren(...path.map((tile, depth) =>
      Object.assign(element("button", "", tile.name), {
        disabled: depth === path.length - 1,
        onclick: () => go(path.slice(0, depth + 1)),
      })));
  }

  function go(to) {
    path = to;
    render();
    map.firstElementChild?.focus({ preventScroll: true });
  }

  for (const button of switches) {
    button.onclick = () => {
      measure = button.dataset.measure;
      switches.forEach((other) => other.setAttribute("aria-pressed", other === button));
      render();
    };
  }
  map.onkeydown = (event) => {
    if (event.key === "Escape" && path.length > 1) go(path.slice(0, -1));
  };
  render();
  new ResizeObserver(render).observe(map);
}

function startTable(box) {
  const body = box.querySelector("tbody");
  const heads = [...box.querySelectorAll("thead th")];
  heads.forEach((head, column) => {
    head.onclick = () => {
      const isNumber = head.classList.contains("number");
      const before = head.getAttribute("aria-sort");
      const ascends = before ? before === "descending" : !isNumber;
      const compare = (a, b) => (isNumber ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent));
      body.append(...[...body.rows].sort((a, b) => (ascends ? 1 : -1) * compare(a.cells[column], b.cells[column])));
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    };
  });
  const search = box.querySelector("input");
  if (!search) return;
  search.hidden = false;
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const row of body.rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  };
}

startTreemap(document.getElementById("treemap"));
document.querySelectorAll(".table").forEach(startTable);
