// Draws the parts that the server rendered and escaped, replacing only those that changed.
const GO = "sessionlens:go";

function build(parent, data) {
  parent.querySelector(".sl-root")?.remove();
  const root = Object.assign(document.createElement("div"), { className: "sl-root" });
  root.session = data.session;
  root.list = Object.assign(document.createElement("div"), { className: `sl-${data.kind}` });
  root.append(root.list);
  parent.append(root);
  return root;
}

function select(root, index, scroll) {
  const turn = root.list.querySelector(`[data-turn="${index}"]`);
  root.list.querySelector(".selected")?.classList.remove("selected");
  turn?.classList.add("selected");
  root.selected = index;
  if (turn && scroll) {
    root.list.scrollTop = turn.offsetTop - root.list.clientHeight / 3;
    root.scrollIntoView({ block: "nearest" });
  }
  return turn;
}

export default function ({ data, parentElement, setTriggerValue }) {
  let root = parentElement.querySelector(".sl-root");
  if (!root || root.session !== data.session) root = build(parentElement, data);
  const { list } = root;
  const following = list.scrollHeight - list.scrollTop - list.clientHeight < 40;

  data.parts.forEach((html, at) => {
    const part = list.children[at] ?? list.appendChild(document.createElement("div"));
    if (part.drawn !== html) part.innerHTML = part.drawn = html;
  });
  while (list.children.length > data.parts.length) list.lastChild.remove();
  if (data.live && following) list.scrollTop = list.scrollHeight;

  if (data.sound && !root.player) {
    const sound = { src: data.sound, controls: true, preload: "metadata" };
    root.prepend((root.player = Object.assign(document.createElement("audio"), sound)));
  }

  const pick = (event) => {
    const chart = event.target.closest("svg[data-turns]");
    let index = event.target.closest("[data-turn]")?.dataset.turn;
    if (index === undefined && chart) {
      const box = chart.getBoundingClientRect();
      index = Math.floor(((event.clientX - box.left) / box.width) * chart.dataset.turns);
    }
    if (index === undefined || data.live || String(getSelection())) return;
    const jump = data.kind === "overview";
    const detail = { index: +index, jump, play: jump || !!event.target.closest(".sl-when") };
    window.dispatchEvent(new CustomEvent(GO, { detail }));
    setTriggerValue("picked", +index);
  };
  list.onclick = pick;
  list.onkeydown = (event) => event.key === "Enter" && pick(event);
  if (data.kind === "overview") return;

  if (data.selected !== null) select(root, data.selected, data.selected !== root.selected);
  const go = ({ detail }) => {
    const start = select(root, detail.index, detail.jump)?.dataset.start;
    if (root.player && start && detail.play) {
      root.player.currentTime = start;
      root.player.play();
    }
  };
  window.removeEventListener(GO, root.go);
  window.addEventListener(GO, (root.go = go));
  return () => window.removeEventListener(GO, go);
}
