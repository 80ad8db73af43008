/* The service worker, which only opens a notification's conversation. It sees no request and stores nothing. */

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(clients.openWindow(event.notification.data));
});
