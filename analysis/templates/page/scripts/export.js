// Takes a table away: as a file, on the clipboard, or as the rows that are selected.

on("click", "[data-take]", async (button) => {
  const [controls, name] = [button.parentElement, button.closest("section").dataset.name];
  const format = find("select", controls).value;
  const text = (await unpack(Number(controls.dataset.exports)))[format];
  if (button.dataset.take === "download") {
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
    make("a", { href, download: `${name}.${format}` }).click();
    return;
  }
  button.textContent = await navigator.clipboard.writeText(text).then(
    () => "Copied",
    () => "Not allowed",
  );
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

/** A cell as one line. As in our CSV files, a name that a spreadsheet would run gets an apostrophe. */
function copiedText(cell) {
  const text = cell.innerText.replace(/\s+/g, " ").trim();
  return /^[=+\-@]/.test(text) && !cell.matches(".points, .figure, .number, .mean") ? `'${text}` : text;
}

// A browser would copy each line of a cell as a row of its own.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const within = selection.rangeCount && selection.getRangeAt(0).commonAncestorContainer;
  if (!within?.matches?.("section.table, .scroll, table, thead, tbody, tr")) return;
  const selected = (cell) => cell.checkVisibility() && selection.containsNode(cell, true);
  const rows = findAll("tr", within.closest("section, table")).map((row) => [...row.cells].filter(selected));
  const lines = rows.filter((cells) => cells.length).map((cells) => cells.map(copiedText).join("\t"));
  if (!lines.length) return;
  event.clipboardData.setData("text/plain", lines.join("\n"));
  event.preventDefault();
});
