// The console's copy buttons. execCommand also works over plain HTTP, where the clipboard API is missing.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-copied]")) return;
  target.previousElementSibling.select();
  if (document.execCommand("copy")) target.value = target.dataset.copied;
});
