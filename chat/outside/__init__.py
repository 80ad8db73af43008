"""What crosses the site's edge besides calls to models: tool servers, the web, other programs, and the record of it."""
