"use strict";
// The page is whole without this script, which only filters, unfolds and follows links.
const all = (selector) => Array.from(document.querySelectorAll(selector));
const filters = document.querySelector(".filters");

function filter() {
  if (!filters) return;
  const words = filters.elements.search.value.toLowerCase().split(/\s+/);
  const issues = all(".issue");
  for (const issue of issues) {
    const text = issue.textContent.toLowerCase();
    const chosen = all(".filters select").every((s) => !s.value || issue.dataset[s.name] === s.value);
    issue.hidden = !(chosen && words.every((word) => text.includes(word)));
  }
  const shown = issues.filter((issue) => !issue.hidden).length;
  filters.elements.count.value = `${shown} of ${issues.length} shown`;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.hidden) {
    filters.reset();
    filter();
  }
  const fold = target.closest("details");
  if (fold) {
    fold.open = true;
    fold.firstElementChild.focus({ preventScroll: true });
  }
  target.scrollIntoView();
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.elements.unfold.addEventListener("click", (event) => {
    const open = event.target.textContent === "Open all";
    all(".issue").forEach((issue) => (issue.open = open));
    event.target.textContent = open ? "Close all" : "Open all";
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filters.elements.search) {
      event.preventDefault();
      filters.elements.search.focus();
    }
  });
  filter();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) setTimeout(() => reveal(link.hash));
});
reveal(location.hash);

// Paper gets everything: a filter must not hide a finding from whoever reads the print.
let folded = [];
window.addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  folded.forEach((fold) => (fold.open = true));
  all(".issue").forEach((issue) => (issue.hidden = false));
});
window.addEventListener("afterprint", () => {
  folded.forEach((fold) => (fold.open = false));
  filter();
});
