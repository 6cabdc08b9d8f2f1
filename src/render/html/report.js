"use strict";
// Names come from a snapshot, so they reach the page only through textContent and attributes.

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

// The squarified layout: tiles are laid in strips along the shorter side, and a strip takes tiles
// while that makes them more nearly square.
function layOut(tiles, weight, { x, y, width, height }) {
  const left = [...tiles].sort((a, b) => weight(b) - weight(a));
  const sum = (some) => some.reduce((total, tile) => total + weight(tile), 0);
  const boxes = [];
  while (left.length && width > 0 && height > 0) {
    const scale = (width * height) / sum(left);
    const side = Math.min(width, height);
    const worst = (strip) => {
      const thickness = (sum(strip) * scale) / side;
      const ratios = [strip[0], strip.at(-1)].map((tile) => (weight(tile) * scale) / thickness ** 2);
      return Math.max(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
    };
    const strip = [left.shift()];
    while (left.length && worst([...strip, left[0]]) <= worst(strip)) strip.push(left.shift());
    const thickness = (sum(strip) * scale) / side;
    const isColumn = width >= height;
    let along = 0;
    for (const tile of strip) {
      const length = (weight(tile) * scale) / thickness;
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

// Of the `others` that lie beyond `from` in the key's direction, the nearest. One in line with it wins.
function neighbour(from, others, key) {
  const isAcross = key === "ArrowLeft" || key === "ArrowRight";
  const isForward = key === "ArrowRight" || key === "ArrowDown";
  const [start, end, side, otherSide] = isAcross ? ["left", "right", "top", "bottom"] : ["top", "bottom", "left", "right"];
  const here = from.getBoundingClientRect();
  let [nearest, least] = [null, Infinity];
  for (const other of others) {
    const there = other.getBoundingClientRect();
    const gap = isForward ? there[start] - here[end] : here[start] - there[end];
    const isInLine = there[side] < here[otherSide] - 1 && here[side] < there[otherSide] - 1;
    const distance = gap + Math.abs(there[side] - here[side]) / 1000 + (isInLine ? 0 : 1e4);
    if (other !== from && gap > -1 && distance < least) [nearest, least] = [other, distance];
  }
  return nearest;
}

class Treemap {
  static HUES = [212, 28, 152, 276, 48, 186, 344, 96];
  // The height of a tile's label of two lines.
  static LABEL = 44;
  static SMALLEST_STOP = 8;

  constructor(map) {
    this.map = map;
    this.root = JSON.parse(map.dataset.tree);
    this.switches = document.querySelectorAll("[data-measure]");
    this.tiles = [];
    this.number(this.root, null);
    // The headline and the tables go by memory too, where there is an estimate of it.
    this.measureBy(this.root.memory ? "memory" : "bytes");
    // The tile that each step down has opened. Each step is an entry in the browser's history.
    this.steps = [];
    this.drawn = new Map();
    this.listen();
    this.restore(history.state);
  }

  number(tile, parent) {
    Object.assign(tile, { parent, id: this.tiles.push(tile) - 1 });
    tile.children?.forEach((child) => this.number(child, tile));
  }

  measureBy(measure) {
    this.measure = measure;
    this.switches.forEach((button) => button.setAttribute("aria-pressed", button.dataset.measure === measure));
  }

  listen() {
    for (const button of this.switches) {
      button.onclick = () => {
        this.measureBy(button.dataset.measure);
        this.render();
      };
    }
    this.map.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
      event.preventDefault();
      neighbour(event.target, this.map.querySelectorAll('.tile:not([tabindex="-1"])'), event.key)?.focus();
    };
    this.map.onmouseleave = () => this.tell(this.chosen ?? this.here());
    document.onkeydown = (event) => {
      // In a search box, Escape only clears the text.
      if (event.key === "Escape" && !event.target.matches("input") && this.steps.length) this.up(this.steps.length - 1);
    };
    window.onpopstate = (event) => this.restore(event.state);
    new ResizeObserver(() => this.width !== this.map.clientWidth && this.render()).observe(this.map);
  }

  weight = (tile) => tile[this.measure][0];

  inside(tile) {
    return (tile.children ?? []).filter((child) => this.weight(child) > 0);
  }

  // A tile, and below it each tile that is all that its parent holds.
  chain(tile) {
    const inside = this.inside(tile);
    return inside.length === 1 && inside[0].children ? [tile, ...this.chain(inside[0])] : [tile];
  }

  chainName(tile) {
    return this.chain(tile).map(({ name }) => name).reduce((all, name) => all + (all.endsWith("/") ? "" : " › ") + name);
  }

  here() {
    return this.steps.at(-1) ?? this.root;
  }

  describe(tile) {
    const figures = [
      tile.count,
      tile.bytes[0] > 0 && `${tile.bytes[1]} (${tile.bytes[2]} of the state)`,
      tile.memory && `an estimated ${tile.memory[1]} of memory (${tile.memory[2]} of the peak)`,
    ];
    return figures.filter(Boolean).join(", ");
  }

  tell(tile) {
    document.getElementById("detail").replaceChildren(element("b", "", this.chainName(tile)), `: ${this.describe(tile)}`);
  }

  label(box, isOpen) {
    const { tile } = box;
    const label = element("span", "label");
    const [, amount, share] = tile[this.measure];
    // Beside the idle server, every part of a small state is under 1% of the peak.
    const size = box.width > 125 && !share.startsWith("<") ? `${amount}, ${share}` : amount;
    const isWide = box.width > 250;
    label.append(element("b", "", this.chainName(tile)));
    // A figure that is cut off would mislead.
    if (box.width < 80) return label;
    if (box.height > 42) label.append(element("span", "", isWide && tile.count ? `${size} · ${tile.count}` : size));
    const fitsCount = box.height > 62 && box.width > 14 + 7.5 * tile.count?.length;
    if (fitsCount && !isWide && !isOpen) label.append(element("span", "", tile.count));
    return label;
  }

  // `way` has the tiles from the map down to this one's parent. Places are shares of the parent, so that
  // the map fits a printed page too.
  draw(box, parent, way) {
    const { tile } = box;
    const drawn = element(way.length ? "span" : "button", way.length ? "inner" : "tile");
    const last = this.chain(tile).at(-1);
    const opens = this.inside(last).length > 0;
    const [left, width] = [box.x, box.width].map((pixels) => `${(100 * pixels) / parent.width}%`);
    const [top, height] = [box.y, box.height].map((pixels) => `${(100 * pixels) / parent.height}%`);
    Object.assign(drawn.style, { left, top, width, height });
    drawn.title = `${this.chainName(tile)}: ${this.describe(tile)}`;

    const showsInside = opens && way.length < 2 && box.width > 250 && box.height > Treemap.LABEL + 50;
    const isLabelled = box.width > 44 && box.height > 24;
    if (isLabelled) drawn.append(this.label(box, showsInside));
    if (showsInside) {
      const area = { x: 4, y: Treemap.LABEL, width: box.width - 8, height: box.height - Treemap.LABEL - 4 };
      drawn.append(...layOut(this.inside(last), this.weight, area).map((child) => this.draw(child, box, [...way, tile])));
    }
    // An inner tile that is too small for its name counts as part of its parent.
    if (way.length && !isLabelled) return drawn;
    drawn.classList.toggle("opens", opens || way.length > 0);
    drawn.onmouseover = (event) => {
      event.stopPropagation();
      this.tell(tile);
    };
    drawn.onclick = (event) => {
      event.stopPropagation();
      if (opens) this.down([...way, tile]);
      else this.down(way, tile);
    };
    return drawn;
  }

  drawTile(box, area, siblings) {
    const button = this.draw(box, area, []);
    const place = (this.steps[0]?.parent.children.indexOf(this.steps[0]) ?? 0) + siblings.indexOf(box.tile);
    button.style.setProperty("--hue", Treemap.HUES[place % Treemap.HUES.length]);
    button.setAttribute("aria-label", button.title);
    // Nobody could see the focus on such a tile. The tables have its figures.
    if (Math.min(box.width, box.height) < Treemap.SMALLEST_STOP) button.tabIndex = -1;
    button.onfocus = () => this.choose(box.tile);
    this.drawn.set(box.tile, button);
    return button;
  }

  choose(tile) {
    this.drawn.get(this.chosen)?.classList.remove("chosen");
    this.drawn.get(tile)?.classList.add("chosen");
    this.chosen = tile;
    this.tell(tile ?? this.here());
  }

  render() {
    const area = { x: 0, y: 0, width: this.map.clientWidth, height: this.map.clientHeight };
    const last = this.chain(this.here()).at(-1);
    this.width = area.width;
    this.drawn.clear();
    const boxes = layOut(this.inside(last), this.weight, area);
    this.map.replaceChildren(...boxes.map((box) => this.drawTile(box, area, last.children)));
    document.getElementById("trail").replaceChildren(...[this.root, ...this.steps].map((tile, depth) =>
      Object.assign(element("button", "", this.chainName(tile)), {
        disabled: depth === this.steps.length,
        onclick: () => this.up(depth),
      })));
    this.choose(null);
  }

  // The keyboard carries on from `tile`, or else from the largest.
  show(steps, tile) {
    this.steps = steps;
    this.render();
    (this.drawn.get(tile) ?? this.map.firstElementChild)?.focus({ preventScroll: true });
    this.choose(tile);
  }

  down(way, chosen) {
    const steps = [...this.steps];
    for (const tile of way) {
      steps.push(tile);
      history.pushState(steps.map(({ id }) => id), "");
    }
    this.show(steps, chosen);
  }

  // The browser goes back a moment later, so a second Escape must not wait for it.
  up(depth) {
    history.go(depth - this.steps.length);
    this.show(this.steps.slice(0, depth), this.steps[depth]);
  }

  restore(ids) {
    const steps = (ids ?? []).map((id) => this.tiles[id]).filter(Boolean);
    if (steps.length < this.steps.length) this.show(steps, this.steps[steps.length]);
    else if (steps.length > this.steps.length || !this.drawn.size) {
      this.steps = steps;
      this.render();
    }
  }
}

// A row is a list of cells, and a cell is its text, what it sorts by, and perhaps a share.
class Table {
  // How many rows are drawn at first. Each request for more draws five times as many.
  static FIRST = 100;

  constructor(box) {
    this.body = box.querySelector("tbody");
    this.heads = [...box.querySelectorAll("thead th")];
    this.search = box.querySelector("input");
    this.status = box.querySelector(".status");
    this.scroll = box.querySelector(".scroll");
    this.pattern = this.body.rows[0];
    if (!this.pattern) return;
    this.rows = [...[...this.body.rows].map(Table.read), ...this.unpack(box.querySelector("template"))];
    this.heads.forEach((head, column) => (head.onclick = () => this.sort(column)));
    if (this.search) Object.assign(this.search, { hidden: false, oninput: () => this.startOver() });
    this.startOver();
    new ResizeObserver(() => this.tell()).observe(this.scroll);
  }

  static read(row) {
    return [...row.cells].map((cell) => ({
      text: cell.firstChild.textContent.trimEnd(),
      value: cell.dataset.value,
      percent: cell.querySelector(".share")?.textContent,
      fraction: cell.querySelector("meter")?.value,
    }));
  }

  isNumber(column) {
    return this.heads[column].classList.contains("number");
  }

  unpack(template) {
    let above = [];
    return template.content.textContent.split("\n").slice(0, -1).map((line) => {
      above = line.split("\t").map((packed, column) => {
        if (!packed) return above[column];
        if (!this.isNumber(column)) return { text: packed };
        const [value, text, percent, fraction] = packed.split("|");
        return { text, value, percent, fraction };
      });
      return above;
    });
  }

  draw(row) {
    const drawn = this.pattern.cloneNode(true);
    row.forEach(({ text, value, percent, fraction }, column) => {
      const cell = drawn.cells[column];
      cell.firstChild.textContent = percent ? `${text} ` : text;
      if (value !== undefined) cell.dataset.value = value;
      if (percent) [cell.querySelector(".share").textContent, cell.querySelector("meter").value] = [percent, fraction];
    });
    return drawn;
  }

  sort(column) {
    const before = this.heads[column].getAttribute("aria-sort");
    const isNumber = this.isNumber(column);
    const ascends = before ? before === "descending" : !isNumber;
    const names = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => (isNumber ? a.value - b.value : names.compare(a.text, b.text));
    this.rows.sort((a, b) => (ascends ? 1 : -1) * compare(a[column], b[column]));
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[column].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    this.startOver();
  }

  // A row matches if each word is in one of its cells. A number needs no commas.
  matching(words) {
    const isIn = ({ text, percent }, word) =>
      text.toLowerCase().includes(word) || percent === word || (/^\d+$/.test(word) && text.replaceAll(",", "").includes(word));
    return this.rows.filter((row) => words.every((word) => row.some((cell) => isIn(cell, word))));
  }

  // People paste pod/NAME and NAMESPACE/NAME, and an instance's ID has only the name.
  find() {
    this.typed = this.search?.value.trim() ?? "";
    if (!this.typed) return this.rows;
    const words = this.typed.toLowerCase().split(/\s+/);
    const names = words.map((word) => word.split("/").at(-1) || word);
    const found = this.matching(words);
    return found.length || names.join() === words.join() ? found : this.matching(names);
  }

  // Shows the first rows of a new order or a new search.
  startOver() {
    this.found = this.find();
    this.body.replaceChildren();
    this.showUpTo(Table.FIRST);
    this.scroll.scrollTop = 0;
  }

  showUpTo(most) {
    this.body.append(...this.found.slice(this.body.rows.length, most).map((row) => this.draw(row)));
    this.tell();
  }

  // Says how many rows there are, and what is out of sight.
  tell() {
    const [found, shown, count] = [this.found.length, this.body.rows.length, (n) => n.toLocaleString("en")];
    const { scrollHeight, clientHeight, scrollWidth, clientWidth } = this.scroll;
    const sentences = [
      !found && `Nothing matches “${this.typed}”.`,
      found && this.typed && `${count(found)} of ${count(this.rows.length)} rows match.`,
      shown < found && `The first ${count(shown)} of ${count(found)} are shown.`,
      shown === found && scrollHeight > clientHeight + 1 && `Scroll the table for all ${count(found)} rows.`,
      found && scrollWidth > clientWidth + 1 && "It has more columns to the side.",
    ];
    this.status.replaceChildren(...[sentences.filter(Boolean).join(" ")].filter(Boolean));
    this.status.classList.toggle("nothing", !found);
    if (shown === found) return;
    this.status.append(" ", Object.assign(element("button", "more", "Show more"), { onclick: () => this.showUpTo(5 * shown) }));
  }
}

// A jump to a section makes no entry in the history, so that Back always goes up in the treemap.
for (const link of document.querySelectorAll(".contents a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = document.querySelector(link.hash);
    section.tabIndex = -1;
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  };
}
new Treemap(document.getElementById("treemap"));
document.querySelectorAll(".table").forEach((box) => new Table(box));
