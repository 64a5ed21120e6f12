// The back button returns to where the reader was. The browser would try before the page is drawn.

/** @type {Map<number, number>} by entry of the history */
const places = new Map();

function identifyEntry() {
  if (!history.state) history.replaceState(performance.timeOrigin + performance.now(), '');
  return history.state;
}

let entry = identifyEntry();
history.scrollRestoration = 'manual';

/** To be called once the address has changed, while the old page is still shown. */
export function leaveEntry() {
  places.set(entry, scrollY);
  entry = identifyEntry();
}

/** Answers whether the reader has been here before. */
export function restoreScroll() {
  const place = places.get(entry);
  if (place !== undefined) scrollTo(0, place);
  return place !== undefined;
}
