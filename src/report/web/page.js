"use strict";

// Lists the sections beside the page.
for (const heading of document.querySelectorAll("section > h2")) {
  const link = document.createElement("a");
  link.href = `#${heading.parentElement.id}`;
  link.textContent = heading.textContent;
  document.querySelector("nav").append(link);
}
