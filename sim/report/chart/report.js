// What every part of a report does: legends that hide and pick out curves, commands to copy, and printing.
// The page is whole without scripts.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A chart's legend governs all of its panels, and a panel's its own. */
function enliven(entry) {
  const scope = entry.closest("figure, section");
  const curves = [...scope.querySelectorAll("svg [data-label]")];
  const own = curves.filter((curve) => curve.dataset.label === entry.dataset.label);
  if (own.length === 0) return;
  const pickOut = (on) => curves.forEach((curve) => curve.classList.toggle("faint", on && !own.includes(curve)));
  const button = element("button", { className: "entry", title: "Hide or show" }, ...entry.childNodes);
  button.setAttribute("aria-pressed", true);
  button.onclick = () => {
    const hide = button.getAttribute("aria-pressed") === "true";
    button.setAttribute("aria-pressed", !hide);
    own.forEach((curve) => curve.classList.toggle("off", hide));
    pickOut(false);
    scope.dispatchEvent(new Event("toggled", { bubbles: true }));
  };
  button.onpointerenter = button.onfocus = () => pickOut(button.getAttribute("aria-pressed") === "true");
  button.onpointerleave = button.onblur = () => pickOut(false);
  entry.replaceWith(button);
}

function offerToCopy(command) {
  const name = decodeURIComponent(location.pathname.split("/").at(-1));
  if (/^\w[\w.-]*\.html$/.test(name)) {
    command.textContent = command.textContent.replace(
      new RegExp(`^(ttlsim \\w+ '?)${document.body.dataset.file}`, "gm"), (_, start) => start + name);
    // An output may not replace its input.
    if (name === "again.html") command.textContent = command.textContent.replace(/again\.html$/, "again-2.html");
  }
  const button = element("button", { className: "copy" }, "Copy");
  button.onclick = () => {
    // Selected, it can be copied by hand where the browser keeps the clipboard from the page.
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent).then(() => { button.textContent = "Copied"; }, () => {});
  };
  const box = element("div", { className: "copyable" });
  command.replaceWith(box);
  box.append(command, button);
}

document.querySelectorAll(".entry").forEach(enliven);
document.querySelectorAll("pre.command").forEach(offerToCopy);
addEventListener("beforeprint", () => document.querySelectorAll("details.other").forEach((each) => { each.open = true; }));
