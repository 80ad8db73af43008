"""The chat's pages. `window`, `knowledge`, `calls` and `sidebar` also gather what their templates show."""
