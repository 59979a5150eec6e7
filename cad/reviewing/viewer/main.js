// The viewer of `cad review`: makes its parts, and joins them.
//
// data/ holds what comes from the server, stage/ the pictures and the tools, and panels/ all that
// is around them. `Reading` knows where the reader is, and `Judge` turns verdicts into answers.

import { Clock } from "./clock.js";
import { commandsFor } from "./commands.js";
import { Answers } from "./data/answers.js";
import { get } from "./data/server.js";
import { Worklist } from "./data/worklist.js";
import { Judge } from "./judge.js";
import { renderExam, renderImage, renderSaving, renderWarnings } from "./panels/captions.js";
import { Controls } from "./panels/controls.js";
import { ExamList } from "./panels/exam-list.js";
import { renderFindings } from "./panels/finding-list.js";
import { tell } from "./panels/message.js";
import { Ratings } from "./panels/ratings.js";
import { Reading } from "./reading.js";
import { byId, write } from "./shared/dom.js";
import { listenToPointer } from "./stage/pointer.js";
import { Stage } from "./stage/stage.js";
import { Tools } from "./stage/tools.js";
import { onChange } from "./updates.js";

const RETRY_MS = 200;

/** The server prints its address before it has listed the images, and gives null until it has. */
async function awaitListing() {
  for (;;) {
    const listing = await get("worklist");
    if (listing) return listing;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function start() {
  const listing = await awaitListing();
  const clock = new Clock(() => answers.change([]));
  const answers = new Answers(listing, clock, tell);
  await answers.start();
  const worklist = new Worklist(listing, answers);
  const stage = new Stage(byId("stage"));
  const reading = new Reading(stage, worklist, answers);
  const judge = new Judge(stage, reading, answers);
  const tools = new Tools(stage, reading, judge, listing.disputed);
  const examList = new ExamList(worklist, reading, listing.hasResults);
  const ratings = new Ratings(stage, reading, judge);
  const mode = { disputed: listing.disputed };
  const controls = new Controls(commandsFor({ answers, stage, reading, judge, tools, ratings, mode }));
  listenToPointer(stage, tools, reading);
  const flags = ["blind", "aided", "disputed"].filter((flag) => listing[flag]);
  write("mode", [listing.reader, ...flags].filter(Boolean).join(", "));
  document.body.classList.toggle("settling", listing.disputed);
  answers.onListing = (whole) => {
    worklist.take(whole);
    reading.findPlaceAgain();
  };

  onChange(() => {
    clock.watch(stage.showing.length ? reading.exam.images[0] : undefined);
    renderExam(reading, stage);
    renderSaving(answers, listing.file);
    renderWarnings(reading.images);
    stage.render(reading, tools);
    renderImage(stage.active, answers);
    renderFindings(reading);
    ratings.render();
    examList.render();
    controls.render();
  });
  const inAddress = worklist.exams.find(({ keys }) => keys.includes(location.hash.slice(1)));
  reading.open(inAddress?.index ?? worklist.nextUnread(-1) ?? 0);
}

start().catch((error) => write("title", error.message));
