// Not a module, so that it runs before the first paint and the chosen theme never flashes.
try {
  document.documentElement.dataset.theme = localStorage.getItem("rearview.theme") ?? "system";
} catch {
  // Storage is blocked, and the system's theme applies.
}
