// Uploading by drop or by button. Only `bucketsearch up` with its own emulated bucket offers it.

import { allowed, put } from "./api.js";
import { element } from "./dom.js";
import { expectChange } from "./live.js";
import { Task } from "./tasks.js";
import { counted, number, size, visible } from "./wording.js";

export function offerUpload() {
  if (!allowed.upload) return;
  const button = document.getElementById("upload");
  const chooser = document.getElementById("chosen-files");
  const overlay = document.getElementById("drop");
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

  button.hidden = false;
  button.addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    upload(Array.from(chooser.files, (file) => ({ key: file.name, file })));
    chooser.value = "";
  });
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    overlay.hidden = false;
  });
  overlay.addEventListener("dragleave", () => (overlay.hidden = true));
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    overlay.hidden = true;
    // The browser empties the items once this handler returns.
    const dropped = Array.from(event.dataTransfer.items).filter((item) => item.kind === "file").map(filesOfItem);
    Promise.all(dropped).then((groups) => upload(groups.flat()));
  });
}

function filesOfItem(item) {
  const entry = item.webkitGetAsEntry();
  if (entry) return filesIn(entry);
  const file = item.getAsFile();
  return [{ key: file.name, file }];
}

/** Each file at or below a dropped entry as `{key, file}`, or as `{key, error}` if it cannot be opened. */
async function filesIn(entry) {
  const key = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ key, file: await new Promise(entry.file.bind(entry)) }];
    const reader = entry.createReader();
    const groups = [];
    // A folder is listed a hundred entries at a time.
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
      groups.push(...(await Promise.all(batch.map(filesIn))));
    }
    return groups.flat();
  } catch {
    return [{ key, error: "The browser cannot open it." }];
  }
}

async function upload(chosen) {
  const limit = allowed.local.max_upload_bytes;
  const task = new Task(`Uploading ${counted(chosen.length, "file")}`);
  const fail = (key, message) => task.fail([element("bdi", {}, visible(key)), `: ${message}`]);
  const files = chosen.filter(({ key, file, error }) => {
    const refusal = error ?? (file.size > limit && `It is larger than ${size(limit)}, the most that can be uploaded.`);
    if (refusal) fail(key, refusal);
    return !refusal;
  });
  const totalBytes = files.reduce((sum, { file }) => sum + file.size, 0);
  let [sentBytes, uploaded, replaced] = [0, 0, 0];

  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  for (const [index, { key, file }] of files.entries()) {
    if (task.signal.aborted) break;
    const detail = `${number(index + 1)} of ${number(files.length)}: ${visible(key)}`;
    const showProgress = (bytes) => task.progress((sentBytes + bytes) / totalBytes, detail);
    showProgress(0);
    try {
      const reply = await put("local/upload", { key }, file, { signal: task.signal, onProgress: showProgress });
      uploaded++;
      if (reply.replaced) replaced++;
      expectChange();
    } catch (error) {
      fail(key, error.message);
    }
    sentBytes += file.size;
  }
  removeEventListener("beforeunload", warn);
  const share = uploaded < chosen.length ? `${number(uploaded)} of ` : "";
  const replacing = replaced ? `, replacing ${counted(replaced, "earlier upload")}` : "";
  task.finish(`Uploaded ${share}${counted(chosen.length, "file")}${replacing}`);
}
