// Everything that a key or a button can do, under the headings of the help.
//
// A command has `run`, and may have: `keys`; `does`, its line in the help, where `shownAs` may stand
// for the keys; `can`, without which it is off; `isOn`, which lights its button; `repeats`,
// without which a held key counts once; and `once`, with which a double click counts once.

import { clustersIn } from "./data/answers.js";
import { byId } from "./shared/dom.js";

const ZOOM_STEP = Math.SQRT2;
const MOST_HUNG = 8;
const ARROWS = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] };

const command = (keys, does, run, more) => ({ keys, does, run, ...more });

export function commandsFor(parts) {
  return {
    Exams: examCommands(parts),
    Views: viewCommands(parts),
    Findings: findingCommands(parts),
    Images: imageCommands(parts),
    Looking: { ...zoomCommands(parts), ...displayCommands(parts) },
    Tools: { ...toolCommands(parts), ...arrowCommands(parts) },
  };
}

const seeing = (stage) => ({ can: () => stage.active?.picture });

/** Where disputes are settled, nothing else can be said. */
const judging = (stage, mode) => ({ can: () => stage.active?.picture && !mode.disputed, once: true });

function examCommands({ reading, answers }) {
  return {
    nextUnread: command(["Space"], "Open the next unread exam", () => reading.openNextUnread()),
    nextExam: command(["J", "PageDown"], "Open the next exam", () => reading.openBeside(1)),
    previousExam: command(["K", "PageUp"], "Open the exam before", () => reading.openBeside(-1)),
    openExam: { run: (index) => reading.open(Number(index)) },
    search: command(["L", "/"], "Search the list", () => byId("search").select()),
    showCommands: command(["D"], "Show the next command", () => byId("next").showModal(), {
      can: () => answers.commands.length,
    }),
    help: command(["?", "F1"], "Show these keys", () => byId("help").showModal()),
  };
}

function viewCommands({ reading, stage }) {
  const hung = { can: () => stage.active };
  const alone = (_, place) => [
    `view${place + 1}`,
    command([`${place + 1}`], !place && "Show one view alone", () => reading.showAlone(reading.images[place]), {
      can: () => reading.images[place],
      shownAs: `1 to ${MOST_HUNG}`,
      once: true,
    }),
  ];
  return {
    showAll: command(["0"], "Show the whole exam", () => reading.showAll()),
    ...Object.fromEntries(Array.from({ length: MOST_HUNG }, alone)),
    nextPair: command(["V"], "Show the next pair of views", () => reading.showNextPair()),
    nextImage: command(["T"], "Make the next image active", () => reading.activateBeside(1), hung),
    previousImage: command(["Shift+T"], "Make the one before active", () => reading.activateBeside(-1), hung),
  };
}

function findingCommands({ reading, stage, judge, tools, ratings, mode }) {
  const any = { can: () => reading.findings.length };
  const chosen = () => stage.active?.picture && reading.selected;
  const verdict = (label) => ({ can: chosen, isOn: () => chosen()?.state === label, once: true });
  const cluster = { can: () => chosen()?.state === "cluster" && !mode.disputed, repeats: true };
  return {
    nextFinding: command(["F"], "Go to the next finding", () => reading.visitBeside(1), any),
    previousFinding: command(["Shift+F"], "Go to the finding before", () => reading.visitBeside(-1), any),
    visit: { run: (key) => reading.visit(key) },
    accept: command(["A"], "Accept: it is a cluster", () => judge.decide("cluster"), verdict("cluster")),
    reject: command(["X"], "Reject: it is no cluster", () => judge.decide("clear"), verdict("clear")),
    remove: command(["Delete", "Backspace"], "Delete the box or the answer", () => judge.remove(), {
      can: () => chosen()?.isAnswered,
      once: true,
    }),
    rateFinding: command(["Q"], "Give its BI-RADS and your confidence", () => ratings.finding.focus(), {
      can: chosen,
    }),
    grow: command(["G"], "Grow the box", () => tools.resizeSelected(1), cluster),
    shrink: command(["Shift+G"], "Shrink the box", () => tools.resizeSelected(-1), cluster),
  };
}

function imageCommands({ stage, judge, answers, ratings, mode }) {
  const claim = (hasClusters) => ({
    ...judging(stage, mode),
    isOn() {
      const answer = stage.active && answers.of(stage.active.image.id);
      return answer?.complete && clustersIn(answer).length > 0 === hasClusters;
    },
  });
  return {
    normal: command(["N"], "The active image is normal", () => judge.toggleNormal(), claim(false)),
    complete: command(["C"], "It is fully annotated", () => judge.toggleFullyAnnotated(), claim(true)),
    restNormal: command(["Shift+N"], "Every image with no cluster is normal", () => judge.callRestNormal(), {
      can: () => stage.showing.length && !mode.disputed,
      once: true,
    }),
    rateExam: command(["Shift+Q"], "Rate the whole exam", () => ratings.exam.focus(), {
      can: () => stage.showing.length && !mode.disputed,
    }),
    undo: command(["U", "Ctrl+Z"], "Undo", () => judge.undo(), { can: () => judge.done.length }),
    redo: command(["Shift+U", "Ctrl+Shift+Z"], "Redo", () => judge.redo(), {
      can: () => judge.undone.length,
    }),
  };
}

function zoomCommands({ stage }) {
  const zoomBy = (factor) => () => stage.active.zoomOnChosen(stage.active.camera.zoom * factor);
  const toStoredPixels = () => stage.active.zoomOnChosen(1 / devicePixelRatio);
  const held = { ...seeing(stage), repeats: true };
  const sliced = { can: () => stage.active?.picture?.shown, repeats: true };
  return {
    zoomIn: command(["Z", "+", "="], "Zoom in", zoomBy(ZOOM_STEP), held),
    zoomOut: command(["Shift+Z", "-"], "Zoom out", zoomBy(1 / ZOOM_STEP), held),
    storedPixels: command(["S"], "One stored pixel to a screen pixel", toStoredPixels, seeing(stage)),
    deeper: command([".", "]"], "Show the next slice of a volume", () => stage.active.stepSlices(1), sliced),
    shallower: command([",", "["], "Show the slice before", () => stage.active.stepSlices(-1), sliced),
    reset: command(["H", "Home"], "Reset the zoom and the window", () => stage.reset()),
  };
}

function displayCommands({ stage }) {
  const toggle = (keys, does, name) =>
    command(keys, does, () => (stage[name] = !stage[name]), { isOn: () => stage[name] });
  return {
    enhance: command(["E"], "Fit the window to the tissue in view", () => stage.fitWindows()),
    invert: toggle(["I"], "Invert the greys", "isInverted"),
    overlays: toggle(["O"], "Show or hide the overlays", "hasOverlays"),
  };
}

function toolCommands({ stage, tools, reading, mode }) {
  const tool = (keys, does, name) =>
    command(keys, does, () => tools.toggle(name), { isOn: () => tools.name === name, once: true });
  const escape = () => (tools.name === "pan" ? reading.showAll() : tools.toggle("pan"));
  return {
    boxTool: { ...tool(["B"], "Draw a box around a cluster", "box"), can: () => !mode.disputed },
    rulerTool: tool(["R"], "Measure a distance", "ruler"),
    windowTool: tool(["W"], "Set the window and the level", "window"),
    enter: command(["Enter"], "Start or end a box or ruler at the cross", () => tools.pressEnter(), {
      can: () => tools.hasSight && stage.active?.picture,
    }),
    escape: command(["Escape"], "Put the tool down, or show the whole exam", escape),
  };
}

function arrowCommands({ stage, tools }) {
  const arrows = (prefix, does) =>
    Object.entries(ARROWS).map(([name, direction], place) => [
      prefix + name,
      command([`${prefix}Arrow${name}`], !place && does, () => tools.pressArrow(direction, Boolean(prefix)), {
        ...seeing(stage),
        repeats: true,
        shownAs: `${prefix}Arrows`,
      }),
    ]);
  return Object.fromEntries([
    ...arrows("", "Pan, or set the window with that tool"),
    ...arrows("Shift+", "Move the chosen box, or take small steps"),
  ]);
}
